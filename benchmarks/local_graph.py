"""What `glocal.spark.graph.build_graph` does, with no JVM, for links that fit in memory."""

from glocal.graph.local import LocalEngine
from glocal.graph.pipeline import plan_task, run_graph


def build_graph_locally(files, videos, tables, settings):
    task = plan_task(files, videos, tables, settings)
    return run_graph(LocalEngine(task), task, files.write)
