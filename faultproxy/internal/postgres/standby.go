package postgres

import (
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// A server that refuses every write must also say that it is a standby when asked. Otherwise a driver that looks
// for the primary among several hosts (target_session_attrs, targetServerType) would keep choosing it.

const standbyParameter = "in_hot_standby"

func asksIfReadOnly(s *sqltext.Statement) bool {
	if s.Role != wire.Housekeeping || s.Command != "SHOW" && s.Command != "SELECT" {
		return false
	}
	switch strings.Replace(strings.ToLower(s.Shape), "pg_catalog.", "", 1) {
	case "show transaction_read_only", "show " + standbyParameter, "select pg_is_in_recovery()":
		return true
	}
	return false
}

// standbyRows maps the row of a primary's answer to a standby's, as a setting, and as a boolean in text and binary.
var standbyRows = map[string]string{rowOf("off"): rowOf("on"), rowOf("f"): rowOf("t"), rowOf("\x00"): rowOf("\x01")}

const oneColumn = "\x00\x01"

func rowOf(value string) string { return oneColumn + uint32Bytes(len(value)) + value }
