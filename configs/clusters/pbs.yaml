# Workers as PBS jobs, from 1 to 10 as the work requires. Needs: pip install dask-jobqueue
class: dask_jobqueue.PBSCluster
jobs: 1..10
options:
  cores: 8  # for each job
  processes: 8  # workers in each job
  memory: 8GB  # for each job
  walltime: "01:00:00"
  log_directory: dask-logs
  # queue: your-queue
  # account: your-account
  # interface: ib0  # the private network that joins this machine to the nodes
  # shared_temp_directory: /scratch/you  # for the run's key, if the nodes cannot read your home folder
