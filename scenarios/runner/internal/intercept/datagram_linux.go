package intercept

import (
	"encoding/binary"
	"math"

	"golang.org/x/sys/unix"
)

// This file leads questions for a name server to the resolver, and makes its answers seem to come from that server.

func (s *Supervisor) connectToResolver(socket socket, server Address) (outcome, error) {
	standIn, err := s.resolver.standInFor(server.IP)
	if err != nil {
		return carryOn, err
	}
	result := socket.connect(socket.inFamily(standIn))
	s.noteAsker(socket)
	return result, nil
}

func (s *Supervisor) noteAsker(socket socket) {
	if local, err := unix.Getsockname(socket.fd); err == nil {
		s.resolver.noteAsker(ipOf(local).Port(), socket.watch())
	}
}

// sendQuestion is sendto, for resolvers that do not connect.
func (s *Supervisor) sendQuestion(call *stopped) (outcome, error) {
	to, err := call.address(call.args[4], call.args[5])
	if err != nil || to.IP.Port() != dnsPort || call.args[2] > math.MaxUint16 {
		return carryOn, err
	}
	socket, err := call.socket()
	if err != nil {
		return carryOn, err
	}
	defer socket.close()
	question, err := call.read(call.args[1], call.args[2])
	if err != nil || socket.option(unix.SO_TYPE) != unix.SOCK_DGRAM {
		return carryOn, err
	}
	standIn, err := s.resolver.standInFor(to.IP)
	if err != nil {
		return carryOn, err
	}
	// Connected, the socket has a port to be known by, and receiveAnswer can tell it from others.
	if err := unix.Connect(socket.fd, socket.inFamily(standIn)); err != nil {
		return returning(0, err), nil
	}
	s.noteAsker(socket)
	return returning(unix.SendmsgN(socket.fd, question, nil, nil, unix.MSG_DONTWAIT)), nil
}

// receiveAnswer is recvfrom, for resolvers that check where an answer came from. Those wait with poll, so a call
// that would block is left to the kernel.
func (s *Supervisor) receiveAnswer(call *stopped) (outcome, error) {
	socket, err := call.socket()
	if err != nil {
		return carryOn, err
	}
	defer socket.close()
	peer, _ := unix.Getpeername(socket.fd) // most datagram sockets have none
	server, isStandIn := s.resolver.serverBehind(ipOf(peer))
	if !isStandIn || socket.option(unix.SO_TYPE) != unix.SOCK_DGRAM {
		return carryOn, nil
	}
	room, err := call.read(call.args[5], 4)
	if err != nil {
		return carryOn, err
	}
	answer := make([]byte, min(call.args[2], math.MaxUint16))
	n, _, err := unix.Recvfrom(socket.fd, answer, int(call.args[3])|unix.MSG_DONTWAIT)
	if err != nil {
		if flags, _ := unix.FcntlInt(uintptr(socket.fd), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
			return returning(0, err), nil
		}
		return carryOn, nil
	}
	from := socket.encode(server)
	for address, data := range map[uint64][]byte{
		call.args[1]: answer[:min(n, len(answer))],
		call.args[4]: from[:min(len(from), int(binary.NativeEndian.Uint32(room)))],
		call.args[5]: binary.NativeEndian.AppendUint32(nil, uint32(len(from))),
	} {
		if err := call.write(address, data); err != nil {
			return returning(0, err), nil
		}
	}
	return returning(n, nil), nil
}
