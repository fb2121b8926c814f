//go:build !linux

package main

import (
	"context"
	"errors"
)

func longRuns(context.Context, int, int) error { return errors.New("-requests needs Linux") }
