import pytest

from gist.project.demo import Demo


@pytest.fixture
def demo(tmp_path_factory):
    """The demo after a reset. The browser tests use the same directory, so its steps run only once."""
    demo = Demo.from_parent_directory(tmp_path_factory.getbasetemp())
    demo.prepare()
    demo.reset()
    return demo
