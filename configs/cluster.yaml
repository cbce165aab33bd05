# A build on a cluster: everything that must be shared, or must outlast the job, is on S3.
name: zh-web
workspace: s3://example-corpus/work
manifest: s3://example-corpus/zh-web.manifest.json
deny: s3://example-corpus/zh-web.deny.jsonl

sources:
  - name: wiki
    path: s3://example-corpus/raw/wiki
    license: CC-BY-SA-4.0
    domain: encyclopedia
  - name: web
    path: s3://example-corpus/raw/web
    domain: web

resources: # for each task of a stage; none of it changes the release
  read: {concurrency: 256} # spares the store that holds the inputs
  relate: {memory_gb: 2}
  encode: {memory_gb: 2}
