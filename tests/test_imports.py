"""Imports inside functions and imports for types count here and in import-linter, which holds the layers."""

import ast
from graphlib import TopologicalSorter

import grimp

from tests.conftest import ROOT

SOURCE = ROOT / "src"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in SOURCE.rglob("*.py")
}


def test_there_is_no_import_circle():
    graph = grimp.build_graph("passdown", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "passdown.runs.asynchronous" in imports["passdown.runs"], "this is imported only late and for types"
    TopologicalSorter(imports).prepare()  # Raises an error that names the circle.


def imports_in(node, trees, late=False):
    """Each of our modules that is imported when the code runs, and whether that is inside a function."""
    if isinstance(node, ast.Import):
        yield from ((each.name, late) for each in node.names if each.name in trees)
    elif isinstance(node, ast.ImportFrom) and node.module in trees:
        named = (f"{node.module}.{each.name}" for each in node.names)
        yield from ((name if name in trees else node.module, late) for name in named)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        late = late or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imports_in(child, trees, late)


def needless_late_imports(trees):
    found = {module: set(imports_in(tree, trees)) for module, tree in trees.items()}

    def loaded_with(module, loaded):
        if module and module not in loaded:
            loaded.add(module)
            for each in (module.rpartition(".")[0], *(name for name, late in found[module] if not late)):
                loaded_with(each, loaded)
        return loaded

    return sorted(
        f"{module} imports {name}"
        for module, imports in found.items()
        for name, late in imports
        if late and name in loaded_with(module, set())
    )


def test_an_import_inside_a_function_puts_something_off():
    assert needless_late_imports(TREES) == [], "these are loaded by then anyway: import them at the top"


def test_a_needless_late_import_is_found_through_other_modules():
    code = {"a": "import b\ndef f():\n import c, d", "b": "import c", "c": "", "d": ""}
    assert needless_late_imports({name: ast.parse(text) for name, text in code.items()}) == ["a imports c"]


def test_a_module_that_is_imported_by_a_computed_name_is_in_the_importers_own_layer():
    """The linter cannot see these. The package's own front and the loading of a user's model are beyond layers."""
    computed = [
        (module, ast.unparse(node.args[0]))
        for module, tree in TREES.items()
        if module not in ("passdown", "passdown.assist.model")
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("import_module", "__import__")
    ]
    assert computed
    for module, name in computed:
        assert name[2:].startswith(("{__name__}.", f"passdown.{module.split('.')[1]}.")), f"{module} imports {name}"
