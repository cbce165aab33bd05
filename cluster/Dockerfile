# From the repository's root: docker build -f cluster/Dockerfile -t raycorpus .
FROM python:3.11-slim
# KubeRay's health probes call wget, and the launcher reaches workers with ssh and rsync.
RUN apt-get update && apt-get install --yes --no-install-recommends \
    openssh-client rsync wget \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/raycorpus
COPY pyproject.toml constraints.txt README.md ./
COPY raycorpus raycorpus
RUN pip install --no-cache-dir --constraint constraints.txt '.[cluster,classifier,fasttext]'
COPY jobs jobs
COPY configs configs
RUN useradd --create-home --uid 1000 ray
USER 1000
