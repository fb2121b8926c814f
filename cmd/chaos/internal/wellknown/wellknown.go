// Package wellknown tells a dependency's protocol and usual port from its URL or its image.
package wellknown

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Protocol is zero if it is not known.
type Protocol struct {
	// Upstream is the scheme with which a proxy serves it.
	Upstream        string
	Port            int
	schemes, images []string
}

var protocols = []Protocol{
	{"postgres", 5432, []string{"postgres", "postgresql", "postgis"}, []string{"postgres", "postgresql", "postgis", "pgvector", "timescaledb"}},
	{"mysql", 3306, []string{"mysql", "mysql2", "mariadb"}, []string{"mysql", "mariadb", "percona"}},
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

// OfScheme ignores a driver's name, as in postgresql+asyncpg.
func OfScheme(scheme string) Protocol {
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	return find(func(p Protocol) bool { return slices.Contains(p.schemes, scheme) })
}

// OfImage ignores the registry and the tag.
func OfImage(image string) Protocol {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return find(func(p Protocol) bool { return slices.Contains(p.images, name) })
}

func find(fits func(Protocol) bool) Protocol {
	if i := slices.IndexFunc(protocols, fits); i >= 0 {
		return protocols[i]
	}
	return Protocol{}
}

var tlsOption = regexp.MustCompile(`(?i)\b(ssl-?mode=(require|verify)|(ssl|tls|useSSL)=(true|skip-verify))`)

// InsistsOnTLS reports whether a database's URL does. Such a connection is best passed through whole, since the service
// may not trust a proxy's certificate.
func InsistsOnTLS(address string) bool { return tlsOption.MatchString(address) }
