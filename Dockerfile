# Untested: this image has never been built. See docs/deploy.md.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN CI=1 npm pack

FROM node:22-bookworm-slim
# The kernel's outer sandbox.
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap && rm -rf /var/lib/apt/lists/*
RUN --mount=from=build,source=/source,target=/source \
  npm install --global --no-audit --no-fund /source/pleat-*.tgz && npm cache clean --force
RUN install -d -o node -g node /data
USER node
ENV PLEAT_DATA_DIR=/data PLEAT_HOST=0.0.0.0
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["pleat"]
CMD ["serve"]
