package faultproxy

import (
	"errors"
	"fmt"
	"log"
	"syscall"
	"time"
)

const shortageLogInterval = 10 * time.Second // a shortage fails every call, and would flood the log

// noteShortage makes it known if err is the proxy's own lack of descriptors, which would otherwise pass for a slow
// or broken upstream.
func (p *Proxy) noteShortage(err error) {
	if !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
		return
	}
	err = fmt.Errorf("out of file descriptors, so calls wait or fail; raise `ulimit -n`, or lower the load (%w)", err)
	if p.config.OnShortage != nil {
		p.config.OnShortage(err)
		return
	}
	p.shortages.Do(func() { log.Printf("the proxy on %s is %v", p.addr, err) })
}
