package socket

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// Abandoned reports whether the peer has stopped listening. On the wire, a peer that closed and one that only shut its
// write side look alike. The kernel can tell them apart if the peer is on this machine; for any other, EOF means gone.
func Abandoned(conn net.Conn, sawEOF bool) bool {
	raw := rawConn(conn)
	if raw == nil {
		return sawEOF
	}
	if inode, found := findPeer(conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)); found {
		return inode == 0
	}
	_ = raw.Control(func(fd uintptr) {
		info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
		sawEOF = sawEOF || err == nil && info.State != unix.BPF_TCP_ESTABLISHED && info.State != unix.BPF_TCP_FIN_WAIT2
	})
	return sawEOF
}

// PeerInode identifies the socket at the other end. It is 0 unless a process on this machine has that open.
func PeerInode(conn net.Conn) uint32 {
	if rawConn(conn) == nil {
		return 0
	}
	if inode, found := findPeer(conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)); found {
		return inode
	}
	return 0
}

// The messages of sock_diag(7).
type (
	diagID struct {
		SourcePort, DestPort [2]byte
		Source, Dest         [16]byte
		Interface            uint32
		Cookie               [2]uint32
	}
	diagRequest struct {
		Header                   unix.NlMsghdr
		Family, Protocol, Ext, _ uint8
		States                   uint32
		ID                       diagID
	}
	diagReply struct {
		Header                              unix.NlMsghdr
		Family, State, Timer, Retransmits   uint8
		ID                                  diagID
		Expires, RQueue, WQueue, UID, Inode uint32
	}
)

// findPeer looks up the other end of a connection. Its inode is 0 once no process has it open.
func findPeer(local, remote *net.TCPAddr) (inode uint32, found bool) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, false
	}
	defer func() { _ = unix.Close(fd) }()
	message, _ := binary.Append(nil, binary.NativeEndian, peerRequest(local, remote)) // cannot fail on a fixed-size value
	if _, err := unix.Write(fd, message); err != nil {
		return 0, false
	}
	message = make([]byte, 1024)
	var reply diagReply
	_, _, err = unix.Recvfrom(fd, message, unix.MSG_DONTWAIT)
	if err == nil {
		_, err = binary.Decode(message, binary.NativeEndian, &reply)
	}
	found = err == nil && reply.Header.Type == unix.SOCK_DIAG_BY_FAMILY && reply.State != unix.BPF_TCP_LISTEN
	return reply.Inode, found
}

func peerRequest(local, remote *net.TCPAddr) diagRequest {
	const any32 = ^uint32(0)
	request := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: any32, ID: diagID{Cookie: [2]uint32{any32, any32}}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	source, dest := remote.IP, local.IP
	if source.To4() != nil {
		request.Family, source, dest = unix.AF_INET, source.To4(), dest.To4()
	}
	copy(request.ID.Source[:], source)
	copy(request.ID.Dest[:], dest)
	binary.BigEndian.PutUint16(request.ID.SourcePort[:], uint16(remote.Port))
	binary.BigEndian.PutUint16(request.ID.DestPort[:], uint16(local.Port))
	return request
}
