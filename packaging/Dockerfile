# Run scripts/package first. Then, in the repository's root:
#   docker build -f packaging/Dockerfile -t ncclpreflight .
FROM docker.io/library/debian:12-slim AS gather
RUN apt-get update && apt-get install -y --no-install-recommends ibverbs-providers
COPY build/dist/*.tar.gz /dist/
# glibc and rdma-core, to open the pod's RDMA adapters. NVIDIA's runtime adds the GPU driver's libraries;
# /etc/debian_version tells it where to put them.
WORKDIR /image
RUN dpkg-query -L libc6 libibverbs1 ibverbs-providers libnl-3-200 libnl-route-3-200 >/packaged && \
    grep -E '\.(so[.0-9]*|driver|conf)$|/copyright$' /packaged | sed '\,/gconv/,d; s,^/lib,/usr/lib,' >/wanted && \
    tar -cf /packed.tar --files-from=/wanted /lib* /etc/debian_version /etc/ld.so.conf && \
    tar -xf /packed.tar && \
    tar -xf /dist/*-"$(uname -m)".tar.gz --strip-components=1 -C usr && \
    ldconfig -r . && mkdir -m 1777 tmp && \
    echo 'nonroot:x:65532:65532::/tmp:/sbin/nologin' >etc/passwd

FROM scratch
COPY --from=gather /image/ /
ENV PATH=/usr/bin NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65532:65532
ENTRYPOINT ["ncclpreflight"]
