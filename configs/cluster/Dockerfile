# From the checkout's root: docker build -f configs/cluster/Dockerfile -t disttrain .
FROM mambaorg/micromamba:2 AS build
USER root
ENV DISTTRAIN_CACHE=/opt/disttrain
WORKDIR /source
COPY CMakeLists.txt CMakePresets.json environment.yml ./
COPY cmd cmd
COPY datasets datasets
COPY lib lib
COPY models models
COPY scripts scripts
COPY tests tests
RUN scripts/build

# The executable finds its libraries in the environment that it was built in.
FROM debian:stable-slim
COPY --from=build /opt/disttrain/environments /opt/disttrain/environments
COPY --from=build /source/build/disttrain /usr/local/bin/disttrain
ENTRYPOINT ["disttrain"]
