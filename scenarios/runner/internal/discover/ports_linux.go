package discover

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Listening returns an address for each TCP port on which these processes listen, with the lowest port first.
func Listening(pids []int) (addresses []netip.AddrPort) {
	// A process may end at any time and IPv6 may be off, so what cannot be read is not there.
	var open []string
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			targets, _ := process.FileDescriptorTargets()
			open = append(open, targets...)
		}
	}
	proc, _ := procfs.NewDefaultFS()
	v4, _ := proc.NetTCP()  //nolint:staticcheck // Netlink is quicker, which a few looks do not need.
	v6, _ := proc.NetTCP6() //nolint:staticcheck // likewise
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St != unix.BPF_TCP_LISTEN || !slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			continue
		}
		ip, _ := netip.AddrFromSlice(socket.LocalAddr)
		if ip.Unmap().IsUnspecified() {
			ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		addresses = append(addresses, netip.AddrPortFrom(ip.Unmap(), uint16(socket.LocalPort)))
	}
	slices.SortStableFunc(addresses, func(a, b netip.AddrPort) int { return int(a.Port()) - int(b.Port()) })
	return slices.CompactFunc(addresses, func(a, b netip.AddrPort) bool { return a.Port() == b.Port() })
}
