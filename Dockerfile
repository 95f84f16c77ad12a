# Written by `make deploy`.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY src src
RUN python -m venv /opt/moorage && /opt/moorage/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${BASE}
COPY --from=build /opt/moorage /opt/moorage
ENV PATH=/opt/moorage/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
USER 65532:65532
EXPOSE 9443 9440 8443
ENTRYPOINT ["moorage"]
CMD ["run"]
