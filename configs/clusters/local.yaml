# Workers on this machine, for trying a cluster file. A run with no cluster file starts faster.
class: distributed.LocalCluster
workers: 2
options:
  threads_per_worker: 1
