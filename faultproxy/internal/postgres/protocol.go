// Package postgres reads PostgreSQL's wire protocol, version 3.
//
// A call is a simple query, or the extended messages up to a Sync or a Flush. Messages pass as they are, however
// large. The server itself is made to fail wherever a fault asks for an error, so that the session is left as a real
// error would leave it, and only the wording of that error is replaced.
package postgres

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Protocol is PostgreSQL's.
var Protocol = wire.Protocol{
	Name: "postgres", Title: "PostgreSQL", Port: "5432",
	Schemes:         []string{"postgres", "postgresql"},
	Security:        security,
	MatchKeys:       []string{"query", "transaction"},
	Errors:          namedErrors,
	ErrorKey:        "sqlstate",
	CheckError:      checkError,
	TimesStatements: true,
	NewServer: func() func(wire.Conn) error {
		sessions := &registry{}
		return func(conn wire.Conn) error { return newSession(conn, sessions).serve() }
	},
}

// sslModes has libpq's, and no-verify of Node's pg.
var sslModes = map[string]wire.Security{
	"disable": wire.Plain, "allow": wire.Preferred, "prefer": wire.Preferred, "": wire.Preferred,
	"require": wire.Required, "no-verify": wire.Required, "verify-ca": wire.Verified, "verify-full": wire.Verified,
}

func security(u *url.URL) (wire.Security, error) {
	options := u.Query()
	for _, key := range []string{"host", "hostaddr", "port"} {
		if options.Has(key) {
			return 0, fmt.Errorf("the option %s in upstream would lead callers round the proxy; give the server's address before the path, and remove the option", key)
		}
	}
	if options.Get("channel_binding") == "require" || options.Get("channelBinding") == "require" {
		return 0, errors.New("upstream requires channel binding, whose purpose is to keep a proxy from reading the connection; remove that option")
	}
	if options.Get("gssencmode") == "require" {
		return 0, errors.New("upstream requires GSSAPI encryption, which the proxy cannot read; use sslmode=require in place of gssencmode")
	}
	mode := options.Get("sslmode")
	if mode == "" {
		// JDBC and Node's pg take ssl=true, and asyncpg takes a mode under this key.
		switch mode = options.Get("ssl"); mode {
		case "true", "1":
			mode = "verify-full"
		case "false", "0":
			mode = "disable"
		}
	}
	level, known := sslModes[mode]
	if !known {
		return 0, errors.New("the sslmode of upstream is not one of disable, allow, prefer, require, verify-ca and verify-full")
	}
	return level, nil
}
