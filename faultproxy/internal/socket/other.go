//go:build !linux

package socket

import (
	"errors"
	"net"
)

// Abandoned reports whether the peer has stopped listening. Only Linux can tell that from a half-close.
func Abandoned(_ net.Conn, sawEOF bool) bool { return sawEOF }

// PeerInode is known only on Linux.
func PeerInode(net.Conn) uint32 { return 0 }

func setBacklog(net.Listener, int) error { return errors.ErrUnsupported }

func stopListening(*net.TCPListener) {}

// Reserve guards a closed port only on Linux.
func Reserve(string) (release func()) { return func() {} }
