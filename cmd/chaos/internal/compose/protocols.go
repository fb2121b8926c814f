package compose

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// A protocol is known by the schemes of its URLs, and by the images that serve it.
type protocol struct {
	// upstream is the scheme with which a proxy serves it.
	upstream        string
	port            int
	schemes, images []string
}

var protocols = []protocol{
	{"postgres", 5432, []string{"postgres", "postgresql", "postgis"}, []string{"postgres", "postgresql", "postgis", "pgvector", "timescaledb"}},
	{"tcp", 3306, []string{"mysql", "mysql2", "mariadb"}, []string{"mysql", "mariadb", "percona"}},
	{"redis", 6379, []string{"redis", "valkey"}, []string{"redis", "valkey", "redis-stack-server"}},
	{"http", 80, []string{"http", "ws"}, []string{"nginx", "httpd", "caddy"}},
	{"h2c", 80, []string{"grpc"}, nil},
	// TLS is passed through whole, since the service would not trust the proxy's certificate.
	{"tcp", 443, []string{"https", "wss"}, nil},
	{"tcp", 6379, []string{"rediss"}, nil},
	{"tcp", 27017, []string{"mongodb"}, []string{"mongo", "mongodb"}},
	{"tcp", 5672, []string{"amqp"}, []string{"rabbitmq"}},
	{"tcp", 4222, []string{"nats"}, []string{"nats"}},
	{"tcp", 11211, []string{"memcached"}, []string{"memcached"}},
	{"http", 9200, nil, []string{"elasticsearch", "opensearch"}},
	{"http", 9000, nil, []string{"minio"}},
}

// protocolOfScheme ignores a driver's name, as in postgresql+asyncpg.
func protocolOfScheme(scheme string) protocol {
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	return findProtocol(func(p protocol) bool { return slices.Contains(p.schemes, scheme) })
}

func protocolOfImage(image string) protocol {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return findProtocol(func(p protocol) bool { return slices.Contains(p.images, name) })
}

func findProtocol(fits func(protocol) bool) protocol {
	if i := slices.IndexFunc(protocols, fits); i >= 0 {
		return protocols[i]
	}
	return protocol{}
}

// upstreamScheme is tcp where nothing tells the protocol, since that passes any.
func upstreamScheme(scheme string, service types.ServiceConfig, port int) string {
	if p := protocolOfScheme(scheme); p.upstream != "" {
		return p.upstream
	}
	if p := protocolOfImage(service.Image); p.port == port {
		return p.upstream
	}
	return "tcp"
}

// portOf is the port that is written, or else the scheme's, or else 0.
func portOf(written, scheme string) int {
	if port, err := strconv.Atoi(written); err == nil {
		return port
	}
	return protocolOfScheme(scheme).port
}

// usualPort is the one that others would call the service on, or 0.
func usualPort(service types.ServiceConfig) int {
	ports, ofImage := declaredPorts(service), protocolOfImage(service.Image).port
	if len(ports) == 0 || slices.Contains(ports, ofImage) {
		return ofImage
	}
	return ports[0]
}
