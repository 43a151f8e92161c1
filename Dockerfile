# Both need Node.js 20.19, 22.13 or 24 on the PATH. The build image also needs npm.
ARG BUILD_IMAGE=docker.io/library/node:24-slim
ARG RUNTIME_IMAGE=docker.io/library/node:24-slim

FROM ${BUILD_IMAGE} AS helm
ARG TARGETARCH
ARG HELM_DOWNLOADS=https://get.helm.sh
ADD ${HELM_DOWNLOADS}/helm-v4.2.0-linux-${TARGETARCH}.tar.gz /tmp/helm.tar.gz
# The checksums are those of https://github.com/helm/helm/releases/tag/v4.2.0
RUN case "${TARGETARCH}" in \
      amd64) sum=97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096 ;; \
      arm64) sum=1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670 ;; \
      ppc64le) sum=48f0637b93247717b725e8d4a8d2cf8df0e2fdea91bdd0e36e2426c2d5c76e4e ;; \
      s390x) sum=328e9ed27904f9910026240c4311bb1b0bf91c6fde1634f212097694507a702f ;; \
      *) echo "no Helm is pinned for ${TARGETARCH}" >&2; exit 1 ;; \
    esac \
    && echo "${sum}  /tmp/helm.tar.gz" | sha256sum -c - \
    && mkdir /helm && tar -xzof /tmp/helm.tar.gz -C /helm --strip-components=1

FROM ${BUILD_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/bundle scripts/bundle
COPY src src
RUN npm run build

FROM ${RUNTIME_IMAGE}
COPY --from=helm /helm/helm /usr/local/bin/helm
COPY --from=helm /helm/LICENSE /usr/share/doc/helm/LICENSE
WORKDIR /app
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY charts charts
COPY policies policies
COPY docs docs
ARG VERSION=""
ARG REVISION=""
ARG SOURCE=""
LABEL org.opencontainers.image.title="valuesguard" \
      org.opencontainers.image.description="Policy for Helm values" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}"
ENV NODE_ENV=production
# Otherwise glibc keeps what each of V8's compiler threads once needed. It reads this only when a process starts.
ENV MALLOC_ARENA_MAX=1
# Numeric, so that runAsNonRoot can be checked. This user owns no file. Only the renderer writes any, in TMPDIR.
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["--help"]
