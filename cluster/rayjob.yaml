# A KubeRay RayJob (KubeRay 1.6 or later): starts a cluster, builds, and deletes the cluster.
# NOT RUN on Kubernetes. docs/cluster.md says what has been checked.
# Needs the image of cluster/Dockerfile, and a Secret `raycorpus-s3` with the AWS_* variables.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: raycorpus-build
spec:
  entrypoint: python /opt/raycorpus/jobs/build.py /opt/raycorpus/configs/cluster.yaml
  backoffLimit: 2 # each retry gets a new cluster and resumes from the workspace
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token # KubeRay makes a Secret, and gives it to every pod
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the head runs the driver and no tasks
        disable-usage-stats: "true"
      template:
        spec:
          containers:
            - name: ray-head
              image: registry.example.com/raycorpus:0.2.0
              envFrom:
                - secretRef: {name: raycorpus-s3}
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {memory: 16Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams:
          num-cpus: "16"
          object-store-memory: "1000000000" # text never enters Ray's object store
        template:
          spec:
            containers:
              - name: ray-worker
                image: registry.example.com/raycorpus:0.2.0
                envFrom:
                  - secretRef: {name: raycorpus-s3}
                resources:
                  requests: {cpu: "16", memory: 40Gi}
                  limits: {memory: 40Gi}
