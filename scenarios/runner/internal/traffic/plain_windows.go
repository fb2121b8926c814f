package traffic

import "context"

// dialPlain leaves the work to net/http, since Windows has no cheap way to tell that an idle connection is closed.
func (p *connPool) dialPlain(ctx context.Context) (conn, error) { return p.dialStandard(ctx) }
