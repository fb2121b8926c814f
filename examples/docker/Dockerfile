# From the root of the checkout: docker build -f examples/docker/Dockerfile -t chaos .
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /chaos ./cmd/chaos

# The shell is for scenarios' commands, and kubectl for finding and deleting pods.
FROM alpine:3.22
RUN apk add --no-cache ca-certificates kubectl
COPY --from=build /chaos /usr/local/bin/chaos
USER 65532:65532
ENTRYPOINT ["chaos"]
