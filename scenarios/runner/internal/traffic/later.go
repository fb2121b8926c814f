package traffic

import (
	"context"
	"errors"

	"github.com/chaos/chaos/scenarios"
)

func newGRPCSender(context.Context, scenarios.Traffic, Environment) (sender, error) {
	return nil, errors.New("grpc traffic is not available yet")
}

func newBrowserSender(scenarios.Traffic, Environment) (sender, error) {
	return nil, errors.New("browser traffic is not available yet")
}
