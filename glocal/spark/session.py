"""The SparkSession: Glocal's own, the one that spark-submit prepared, or a caller's."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from glocal.errors import GlocalError
from glocal.settings.run import RunSettings
from glocal.spark.java import check_java, class_archive, graphframes_jars, recording_classes, spark_home

HEAP_SHARE = 0.2  # of the machine's memory: the Python workers do the work and need the rest
HEAP_RANGE_MB = (1024, 16384)
JVM_EXIT_TIMEOUT_S = 30

# A short run ends before the optimising compiler has paid for itself.
SMALL_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=128m", "-Xms512m")
LARGE_JVM = ("-XX:+UseParallelGC",)
COLLECTOR = re.compile(r"-XX:\+Use\w+GC\b")
JAVA_OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "PYSPARK_SUBMIT_ARGS")
EXECUTOR_SIZE = ("spark.executor.cores", "spark.executor.memory")
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")

# Spark gives each core a task, so a library that starts a thread per core in each task only fights itself.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# Spark keeps a pool of workers per environment, and adds this to the DataFrame tasks' alone. With two pools, each
# core would import the libraries and load the compiled kernels twice.
ONE_WORKER_POOL = {"SPARK_SIMPLIFIED_TRACEBACK": "1"}

DEFAULTS = {
    "spark.master": "local[*]",
    "spark.shuffle.compress": "false",  # signatures are as good as random bytes
    "spark.shuffle.spill.compress": "false",
    "spark.shuffle.sort.bypassMergeThreshold": "1",  # the writer for few partitions writes every byte twice
    # Or DataFrame tasks run in a folder of their own, where a packed environment is not to be found.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.session.timeZone": "UTC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# On small tables, compiling and replanning each query costs several times what running it does.
SMALL_DEFAULTS = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.maxPlanStringLength": "1000",
}
LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.python.daemon.module": "glocal.spark.daemon",
    "spark.shuffle.checksum.enabled": "false",  # read only to diagnose a corrupt transfer between machines
}


@contextmanager
def spark_session(
    settings: RunSettings | None = None,
    master: str | None = None,
    *,
    small: bool = False,
    options: Mapping[str, str] | None = None,
    record_classes: bool = False,
    say: Callable[[str], None] = lambda text: None,
) -> Iterator[SparkSession]:
    """A session with GraphFrames, stopped on leaving. One that is already running is used, and left running.

    `small` tunes a new JVM for a run of minutes instead of hours. Spark's own configuration files and the options
    of spark-submit take precedence over Glocal's defaults, and `master` and `options` over both.
    """
    settings = settings or RunSettings()
    if SparkContext._active_spark_context:
        yield prepare_session(SparkSession.builder.getOrCreate(), settings)
        return
    chosen = {**(options or {}), **({"spark.master": master} if master else {})}
    with _jvm(settings, chosen, SMALL_JVM if small else LARGE_JVM, record_classes):
        spark = _start(chosen, small)
        try:
            if lack := _lack_of_executors(spark):
                say(lack)
            yield prepare_session(spark, settings)
        finally:
            with suppress(Py4JError, OSError):  # the JVM has died, and the error on its way says why
                spark.stop()


def prepare_session(spark: SparkSession, settings: RunSettings | None = None) -> SparkSession:
    """Give any session what the stages need: GraphFrames, and workers that keep to one thread."""
    context = spark.sparkContext
    for name, value in (ONE_THREAD | ONE_WORKER_POOL).items():
        context.environment.setdefault(name, value)
    jvm: Any = context._jvm
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource("org/graphframes/GraphFrame.class") is None:
        for jar in graphframes_jars(settings or RunSettings()):
            loader.addURL(jvm.java.io.File(str(jar)).toURI().toURL())
            if not _is_local(str(context.master)):
                context._jsc.addJar(jar.as_uri())
        if loader.getResource("org/graphframes/GraphFrame.class") is None:
            raise GlocalError("the jars in the setting run.jars do not hold GraphFrames")
    return spark


def _lack_of_executors(spark: SparkSession) -> str | None:
    """Spark waits for ever for an executor that no worker has room for, and says so only in its own log."""
    context = spark.sparkContext
    if _is_local(str(context.master)) or context._jsc.sc().getExecutorMemoryStatus().size() > 1:  # one is the driver
        return None
    sizes = (f"{key} = {value}" for key in EXECUTOR_SIZE if (value := context.getConf().get(key)))
    return f"No executor has joined yet. The run waits for a worker with room for one ({', '.join(sizes) or 'any'})."


def _is_local(master: str) -> bool:
    return master == "local" or master.startswith("local[")


def _start(chosen: Mapping[str, str], small: bool) -> SparkSession:
    conf = SparkConf().setAll(list(chosen.items()))
    os.environ.setdefault("PYSPARK_PYTHON", conf.get("spark.pyspark.python") or sys.executable)
    if conf.get("spark.app.name") == "pyspark-shell":  # a JVM launched from Python takes itself for the shell's
        conf.setAppName("glocal").set("spark.ui.showConsoleProgress", "false")
    defaults = DEFAULTS | (SMALL_DEFAULTS if small else {})
    if _is_local(conf.get("spark.master") or DEFAULTS["spark.master"]):
        defaults |= {**LOCAL_DEFAULTS, "spark.sql.shuffle.partitions": str(os.cpu_count() or 1)}
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    interrupt = signal.getsignal(signal.SIGINT)
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    # Spark prints a traceback when the JVM dies under this server. The stage that was running reports the death.
    spark.sparkContext._accumulatorServer.handle_error = lambda *_: None  # type: ignore[method-assign]
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)  # Spark's own handler calls the JVM, even in the middle of a call
    return spark


@contextmanager
def _jvm(settings: RunSettings, chosen: Mapping[str, str], flags: tuple[str, ...], record: bool) -> Iterator[None]:
    """Launch the JVM with its output out of sight, and see it end. Under spark-submit it is already there."""
    if SparkContext._gateway or "PYSPARK_GATEWAY_PORT" in os.environ:
        SparkContext._ensure_initialized()
        yield
        return
    check_java()
    graphframes_jars(settings)
    classes = recording_classes() if record else nullcontext(_sharing_classes())
    with tempfile.TemporaryFile() as log, classes as sharing:
        gateway = _launch(chosen, (*flags, sharing), log)
        SparkContext._ensure_initialized(gateway=gateway)
        try:
            yield
        finally:
            SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
            gateway.shutdown()
            gateway.proc.stdin.close()  # its signal to exit
            with suppress(subprocess.TimeoutExpired):
                gateway.proc.wait(None if record else JVM_EXIT_TIMEOUT_S)


def _sharing_classes() -> str:
    """An archive that is named but absent would cost the JVM its own, of Java's classes."""
    archive = class_archive()
    return f"-XX:SharedArchiveFile={archive}" if archive.exists() else "-Xshare:auto"


def _is_sure_to_be_local(chosen: Mapping[str, str]) -> bool:
    """Before the JVM has read Spark's own configuration, which may name a cluster that must reach the driver."""
    if "spark.master" in chosen:
        return _is_local(chosen["spark.master"])
    return not _users_defaults() and not {"MASTER", "PYSPARK_SUBMIT_ARGS"} & os.environ.keys()


def _users_defaults() -> str:
    file = Path(os.environ.get("SPARK_CONF_DIR") or spark_home() / "conf", "spark-defaults.conf")
    return file.read_text(errors="replace") if file.exists() else ""


def _yielding(flags: tuple[str, ...], chosen: Mapping[str, str]) -> list[str]:
    """Java refuses to start with two garbage collectors, so Glocal's gives way to the user's."""
    theirs = [_users_defaults(), *chosen.values(), *(os.environ.get(name, "") for name in JAVA_OPTION_VARIABLES)]
    is_chosen = any(COLLECTOR.search(re.sub(r"(?m)^\s*#.*", "", text)) for text in theirs)
    return [flag for flag in flags if not (is_chosen and COLLECTOR.fullmatch(flag))]


def _heap_mb() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # no container, or no limit
        memory = min(memory, int(CONTAINER_MEMORY.read_text()))
    return min(max(int(memory * HEAP_SHARE) >> 20, HEAP_RANGE_MB[0]), HEAP_RANGE_MB[1])


def _launch(chosen: Mapping[str, str], flags: tuple[str, ...], log: IO[bytes]) -> Any:
    environment = {
        "SPARK_HOME": str(spark_home()),
        "SPARK_DRIVER_MEMORY": f"{_heap_mb()}m",
        "SPARK_SUBMIT_OPTS": shlex.join(_yielding(flags, chosen)),
        "SPARK_LAUNCHER_OPTS": shlex.join(_yielding(SMALL_JVM[:2], {})),
        **({"SPARK_LOCAL_IP": "127.0.0.1"} if _is_sure_to_be_local(chosen) else {}),
    }
    unset = {name: value for name, value in environment.items() if name not in os.environ}
    kept_log = os.environ.get("GLOCAL_SPARK_LOG")
    os.environ.update(unset)
    try:
        with Path(kept_log).open("ab") if kept_log else open(log.fileno(), "wb", closefd=False) as output:
            conf = SparkConf(loadDefaults=False).setAll(list(chosen.items()))
            return launch_gateway(conf, {"stdout": output, "stderr": output})
    except PySparkRuntimeError as error:
        log.seek(0)
        raise GlocalError(f"Spark did not start: {log.read().decode(errors='replace').strip() or kept_log}") from error
    finally:
        for name in unset:
            del os.environ[name]
