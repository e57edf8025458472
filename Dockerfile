# One image for every container of the lab, so that they share all of their layers.
# What is slow and rarely changes comes first: a change to the code rebuilds only the last steps.

# `lab class up` builds the same image on the stage `classroom` instead.
ARG BASE=system

FROM debian:trixie-slim AS base
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*


# Debian's Python is older than the lab's, so it only fetches that from conda-forge.
FROM base AS bootstrap
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY elt_lab/locks/command.lock /
RUN pip install --target /bootstrap --no-deps --no-compile --requirement /command.lock
RUN PYTHONPATH=/bootstrap python3 -c "import asyncio, rattler; \
records = asyncio.run(rattler.solve(['conda-forge'], ['python=3.14'], virtual_packages=rattler.VirtualPackage.detect())); \
asyncio.run(rattler.install(records, '/opt/python', show_progress=False))"


# Airflow, dbt, Spark and Jupyter, from the lock that the native runtime installs.
# The two folders that are removed, 100 MB, are pandas's own tests and a Scala shell.
FROM base AS stack
COPY --from=bootstrap /opt/python /opt/python
RUN --mount=from=bootstrap,source=/bootstrap/bin/uv,target=/usr/local/bin/uv \
    --mount=source=elt_lab/locks/stack.lock,target=/stack.lock \
    export UV_SYSTEM_CERTS=1 UV_NO_CACHE=1 \
 && uv venv --python /opt/python/bin/python /opt/stack \
 && uv pip install --python /opt/stack --no-deps --compile-bytecode --requirement /stack.lock \
 && cd /opt/stack/lib/python3.14/site-packages \
 && rm -r pandas/tests pyspark/jars/connect-repl \
 && echo /opt/code > elt-lab.pth \
 && touch /opt/stack/.installed


# Postgres and Java. The lab makes its own cluster, and uses neither Postgres's JIT nor Debian's TLS key.
FROM stack AS system
RUN mkdir /etc/postgresql-common \
 && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.conf \
 && apt-get update \
 && apt-get install --yes --no-install-recommends \
      postgresql-17 openjdk-25-jre-headless apache2-utils curl git procps tini \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /usr/lib/*/libLLVM* /usr/lib/*/libz3* /usr/lib/postgresql/17/lib/bitcode /etc/ssl/private/* \
 && git config --system safe.directory '*' \
 && useradd --uid 1000 --home-dir /data/home --shell /bin/bash lab
ENV LANG=C.UTF-8 \
    LAB_SHARED_CACHE=/opt/elt-lab \
    PATH=/usr/local/bin:/opt/stack/bin:/opt/python/bin:/usr/sbin:/usr/bin


# MinIO, Spark's jars and the rest, fetched by each service's own `install`. The cache keeps the downloads.
# The connectors have many files in common, and each is stored once.
FROM system AS downloads
RUN --mount=type=cache,target=/opt/elt-lab,sharing=locked \
    --mount=target=/opt/code \
    python -P -m elt_lab.runtimes.entrypoint install \
 && cp --archive /opt/elt-lab /downloads \
 && rm -r /downloads/connectors/*/lib/*/site-packages/pandas/tests \
 && hardlink --ignore-time --quiet /downloads


# JupyterHub and its proxy for a class's hub, and nginx for the door of each member's lab.
FROM system AS classroom
RUN apt-get update \
 && apt-get install --yes --no-install-recommends nginx node-configurable-http-proxy \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner lab --group lab /home/member /opt/elt-lab
RUN --mount=source=elt_lab/locks/hub.lock,target=/hub.lock \
    export UV_SYSTEM_CERTS=1 UV_NO_CACHE=1 \
 && uv venv --python /opt/python/bin/python /opt/hub \
 && uv pip install --python /opt/hub --no-deps --compile-bytecode --requirement /hub.lock \
 && echo /opt/code > /opt/hub/lib/python3.14/site-packages/elt-lab.pth


FROM ${BASE} AS lab
COPY --chown=lab --from=downloads /downloads /opt/elt-lab
COPY . /opt/code
# Without their carriage returns, the scripts also run after a checkout on Windows.
RUN for script in as-owner lab; do \
      tr -d '\r' < /opt/code/elt_lab/runtimes/scripts/$script > /usr/local/bin/$script; \
      chmod 755 /usr/local/bin/$script; \
    done \
 && chmod -R a+rX /opt/code \
 && python -m compileall -q /opt/code/elt_lab /opt/code/lab_spark /opt/code/lab_sync
WORKDIR /workspace
# as-owner gives up root at once. tini passes signals on, and counts an end by SIGTERM as a clean one.
ENTRYPOINT ["as-owner", "tini", "-e", "143", "--"]
