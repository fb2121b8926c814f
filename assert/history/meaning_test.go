package history

import "testing"

func TestEveryProtocolAnswersTheSameQuestions(t *testing.T) {
	update := &Statement{Command: "UPDATE", Shape: "UPDATE stock SET count = count - ?", Role: Write}
	for _, c := range []struct {
		head             Head
		role             Role
		operation, asked string
	}{
		{Head{Method: "GET", Path: "/orders/17?full=1"}, Read, "GET /orders/*", "GET /orders/17?full=1"},
		{Head{Method: "PUT", Path: "/carts/a1"}, IdempotentWrite, "PUT /carts/*", "PUT /carts/a1"},
		{Head{Method: "PATCH", Path: "/me"}, Write, "PATCH /me", "PATCH /me"},
		{Head{Method: "POST", Path: "/pay.v1.Pay/Charge", GRPC: true}, Write, "/pay.v1.Pay/Charge", "POST /pay.v1.Pay/Charge"},
		{Head{}, Opaque, "", ""},
		{Head{Statement: update}, Write, update.Shape, update.Shape},
	} {
		if role, operation, asked := c.head.Role(), c.head.Operation(), c.head.Asked(); role != c.role || operation != c.operation || asked != c.asked {
			t.Errorf("%+v is %s, %q, %q; want %s, %q, %q", c.head, role, operation, asked, c.role, c.operation, c.asked)
		}
	}
}
