"""Format versions. Each numbered directory of migrations/ upgrades a file from the previous version."""

from contextlib import suppress
from pathlib import Path

import duckdb

from storage.errors import StoreError
from storage.files import find_unused_path, write_backup

MIGRATIONS = Path(__file__).parent / "migrations"


def needs_migration(connection: duckdb.DuckDBPyConnection, path: Path, migrations: Path = MIGRATIONS) -> bool:
    """Raise `StoreError` for a file of a newer release or of another program."""
    version, latest_version = get_format_version(connection, path), len(_list_migrations(migrations))
    if version > latest_version:
        raise StoreError(
            f"{path} has format version {version}, from a newer release of GIST; this one reads up to "
            f"{latest_version}. Upgrade GIST. The file was not changed."
        )
    return version < latest_version


def migrate(connection: duckdb.DuckDBPyConnection, path: Path, migrations: Path = MIGRATIONS) -> None:
    """Migrate the open file to the newest format in one transaction, after a backup."""
    if not needs_migration(connection, path, migrations):
        return
    version = get_format_version(connection, path)
    backup_path = find_unused_path(path.with_name(f"{path.name}.v{version}.backup"))
    if version:
        write_backup(connection, path, backup_path)
    try:
        apply_migrations(connection, path, migrations)
    except duckdb.Error, StoreError:
        with suppress(duckdb.Error):
            if version and get_format_version(connection, path) == version:
                backup_path.unlink()  # the file is unchanged, and each retry would add a copy
        raise


def apply_migrations(
    connection: duckdb.DuckDBPyConnection, path: Path, migrations: Path = MIGRATIONS
) -> None:
    """Run the pending migrations in one transaction, with no backup."""
    version = get_format_version(connection, path)
    connection.begin()
    try:
        connection.execute("CREATE TABLE IF NOT EXISTS gist_format (version INTEGER NOT NULL)")
        for number, directory in enumerate(_list_migrations(migrations)[version:], start=version + 1):
            for script in sorted(directory.glob("*.sql")):
                connection.execute(script.read_text(encoding="utf-8"))
            connection.execute("INSERT INTO gist_format VALUES (?)", [number])
    except BaseException as error:
        connection.rollback()
        if isinstance(error, duckdb.InvalidInputException | duckdb.DataError | duckdb.IntegrityError):
            raise StoreError(
                f"Cannot migrate {path} from format version {version}: {error}. The file was not changed; "
                "open it with the release that wrote it."
            ) from error
        raise
    connection.commit()
    connection.execute("CHECKPOINT")


def require_complete_schema(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Raise `StoreError` if the open database lacks a table or column of the newest format."""
    query = "SELECT table_name || '.' || column_name FROM duckdb_columns() WHERE NOT internal"
    with duckdb.connect() as reference:
        apply_migrations(reference, path)
        expected_columns = set(reference.execute(query).fetchall())
    if missing_columns := expected_columns - set(connection.execute(query).fetchall()):
        raise StoreError(f"{path} is incomplete: it has no column {min(missing_columns)[0]}.")


def get_format_version(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    """Return the file's format version, or 0 if it has no tables."""
    try:
        return connection.execute("SELECT max(version) FROM gist_format").fetchall()[0][0]
    except duckdb.CatalogException:
        if connection.execute("SHOW ALL TABLES").fetchall():
            raise StoreError(
                f"{path} is a database of another program, not GIST's. Name another file."
            ) from None
        return 0


def _list_migrations(migrations: Path) -> list[Path]:
    return sorted(directory for directory in migrations.iterdir() if directory.name.isdigit())
