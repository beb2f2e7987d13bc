# Workers as pods, through Dask's Kubernetes operator. Needs: pip install dask-kubernetes
class: dask_kubernetes.operator.KubeCluster
workers: 8
options:
  name: dicesim  # each run adds a suffix of its own
  namespace: default  # you must be allowed to create a Secret there, for the run's TLS key
  image: registry.example/dicesim:latest  # yours, with the same dicesim as this machine
  idle_timeout: 900  # seconds, after which the operator deletes a cluster that a killed run left behind
  worker_command: [dask, worker, --nthreads, "1"]
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {cpu: "1", memory: 1Gi}
