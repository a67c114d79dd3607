FROM python:3.11-slim AS build
RUN python -m venv /opt/sameplace
WORKDIR /source
COPY pyproject.toml README.md ./
COPY worker worker
COPY parser parser
RUN /opt/sameplace/bin/pip install --no-cache-dir ".[msk,protobuf]" && /opt/sameplace/bin/pip uninstall --yes pip

FROM python:3.11-slim
COPY --from=build /opt/sameplace /opt/sameplace
# A container's loopback is its own, so it listens on every address, which needs a token.
ENV PATH=/opt/sameplace/bin:$PATH SAMEPLACE_HTTP=0.0.0.0:8080
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["sameplace"]
CMD ["worker"]
