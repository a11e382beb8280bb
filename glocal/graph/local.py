"""The graph's steps run in this process, with no JVM."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from glocal.graph.groups import lowest_connected
from glocal.graph.pipeline import Kept, Mail, post, run_graph, unpack
from glocal.graph.records import COMPONENT, records, route
from glocal.graph.task import Task
from glocal.store.graph_schemas import GRAPH_TABLES


@dataclass(frozen=True)
class LocalEngine:
    """Its mail is a list with each partition's records."""

    task: Task

    def run(self, step: Callable[..., tuple[Any, ...]], outputs: int, *inputs: Mail) -> list[Mail]:
        parcels: list[list[list[Any]]] = [[[] for _ in range(self.task.partitions)] for _ in range(outputs)]
        for task in self._tasks():
            for boxes, output in zip(parcels, step(task, *(mail[task.partition] for mail in inputs)), strict=True):
                for target, parcel in post(output, task):
                    boxes[target].append(parcel)
        return [[unpack(box) for box in boxes] for boxes in parcels]

    def components(self, bridges: Mail) -> Mail:
        rows = np.concatenate(bridges)
        labels, vertex = np.unique(np.stack([rows["src"], rows["dst"]]), return_inverse=True)
        component = labels[lowest_connected(len(labels), vertex[0], vertex[1])]
        return route(records(COMPONENT, label=labels, component=component), self.task.partitions)

    def collect(self, step: Callable[..., Kept], *inputs: Mail) -> list[Kept]:
        return [step(task, *(mail[task.partition] for mail in inputs)) for task in self._tasks()]

    def _tasks(self) -> list[Task]:
        return [replace(self.task, partition=partition) for partition in range(self.task.partitions)]


def graph_in_memory(task: Task) -> dict[str, pa.Table]:
    """Every graph table, with nothing written."""
    pieces = run_graph(LocalEngine(task), task, lambda name, rows: rows)
    return {name: pa.concat_tables([schema.empty_table(), *pieces[name]]) for name, schema in GRAPH_TABLES.items()}
