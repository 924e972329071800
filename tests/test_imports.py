"""No module imports itself by way of others. Imports inside functions and imports for types count."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("passdown", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "passdown.runs.asynchronous" in imports["passdown.runs"], "this is imported only late and for types"
    TopologicalSorter(imports).prepare()  # Raises an error that names the circle.
