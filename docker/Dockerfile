# One image for every role, so that drivers and workers run the same code.
# From the repository's root: docker build --file docker/Dockerfile --tag dicesim .
FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[s3]" && rm -r /src

# A new volume takes the owner and mode of the folder that it covers, so those folders are made here.
RUN useradd --uid 1000 --create-home dicesim \
    && install --directory --owner dicesim --group dicesim /home/dicesim/results \
    && install --directory --owner dicesim --group dicesim --mode 700 \
        /home/dicesim/dask-keys /home/dicesim/prefect-keys
USER 1000
WORKDIR /home/dicesim

# By default Prefect's UI writes beside the installed code, which this user cannot.
ENV PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/dicesim/.cache/prefect-ui
ENV DO_NOT_TRACK=1
ENV PREFECT_SERVER_ANALYTICS_ENABLED=false
ENV PYTHONUNBUFFERED=1

CMD ["dicesim", "--help"]
