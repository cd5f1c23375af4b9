"""An import-linter contract that denies by default. The built-in types can only list what is forbidden."""

from importlinter import Contract, ContractCheck, fields, output
from importlinter.domain.helpers import module_expressions_to_modules


class AllowListContract(Contract):
    """Within `package`, `source_modules` may directly import only `allowed_modules`. Both take wildcards."""

    package = fields.StringField()
    source_modules = fields.ListField(subfield=fields.ModuleExpressionField())
    allowed_modules = fields.ListField(subfield=fields.ModuleExpressionField())

    def check(self, graph, verbose, **options):
        sources, allowed = (
            {module.name for module in module_expressions_to_modules(graph, expressions, as_packages=False)}
            for expressions in (self.source_modules, self.allowed_modules)
        )
        forbidden = {self.package, *graph.find_descendants(self.package)} - allowed - sources
        violations = [
            f"{source} -> {imported}"
            for source in sorted(sources)
            for imported in sorted(graph.find_modules_directly_imported_by(source) & forbidden)
        ]
        return ContractCheck(kept=not violations, metadata={"violations": violations})

    def render_broken_contract(self, check):
        for violation in check.metadata["violations"]:
            output.print_error(violation, bold=False)
