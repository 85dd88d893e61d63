"""Where a project's runs go: to processes here, or to a cluster."""

from typing import TYPE_CHECKING

from driftgate.execution.workers import Workers
from driftgate.project.model import Project

if TYPE_CHECKING:
    from driftgate.execution.cluster import ClusterWorkers


def workers_for(project: Project, warm: bool) -> "Workers | ClusterWorkers":
    if project.cluster is None:
        return Workers(project.scheduler.workers, warm)
    from driftgate.execution.cluster import ClusterWorkers

    return ClusterWorkers(project.scheduler.workers, project.cluster)
