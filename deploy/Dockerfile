# Build from the project's root: docker build -f deploy/Dockerfile -t swarmscope .
FROM python:3.11-slim
RUN useradd --uid 10001 --create-home swarmscope && install -d -o swarmscope /data
COPY pyproject.toml constraints.txt README.md /build/
COPY src /build/src
RUN pip install --no-cache-dir -c /build/constraints.txt /build && rm -r /build
USER 10001
# The model goes into the image, so that a container needs no internet.
RUN printf 'one\ntwo\nthree\n' | swarmscope score -
ENV HF_HUB_OFFLINE=1 SWARMSCOPE_CACHE_DIR=/data
ENTRYPOINT ["swarmscope"]
CMD ["worker"]
