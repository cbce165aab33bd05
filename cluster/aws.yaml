# A cluster for Ray's launcher: `ray up cluster/aws.yaml`, then `ray dashboard cluster/aws.yaml`.
# NOT RUN on AWS. docs/cluster.md says what has been checked.
# Needs the image of cluster/Dockerfile, and an instance profile that can use the bucket.
cluster_name: raycorpus
auth_mode: token # `ray up` sends this machine's token to every node
max_workers: 16
idle_timeout_minutes: 10

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: registry.example.com/raycorpus:0.2.0
  container_name: raycorpus
  run_options:
    - --ulimit nofile=65536:65536
    # Every worker asks for the role's credentials at once, and botocore's default is one try.
    - --env AWS_METADATA_SERVICE_NUM_ATTEMPTS=5

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # it runs the driver and no tasks
    node_config:
      InstanceType: m7i.2xlarge
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  worker:
    min_workers: 2
    max_workers: 16
    resources: {}
    node_config:
      InstanceType: m7i.4xlarge
      InstanceMarketOptions: {MarketType: spot} # a lost node costs only its running tasks
      IamInstanceProfile: {Name: raycorpus-worker}
      BlockDeviceMappings: *disk

cluster_synced_files: []
setup_commands: [] # the image has everything
head_setup_commands:
  - pip install --user boto3 # for the autoscaler

# The dashboard stays on loopback: `ray dashboard` reaches it through SSH.
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-store-memory=1000000000
