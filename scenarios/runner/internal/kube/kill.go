package kube

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/chaos/chaos/scenarios"
)

// Choose names the pods that the action would delete, and changes nothing. The same seed and pods give the same names.
func Choose(ctx context.Context, action scenarios.KillPod, seed int64) ([]string, error) {
	pods, err := Find(ctx, action.Cluster)
	if err != nil {
		return nil, err
	}
	return choose(pods, action, seed)
}

// choose takes only ready pods: the others get no traffic, so losing one would prove nothing.
func choose(pods []Pod, action scenarios.KillPod, seed int64) ([]string, error) {
	var ready []string
	for _, pod := range pods {
		if pod.Ready {
			ready = append(ready, pod.Name)
		}
	}
	count := max(action.Count, 1)
	if left := len(ready) - count; left < 0 {
		return nil, fmt.Errorf("count is %d, but %s has %d ready of %d", count, describe(action.Cluster), len(ready), len(pods))
	} else if left < action.MinReady {
		return nil, fmt.Errorf("%s has %d ready; deleting %d would leave fewer than min_ready (%d)", describe(action.Cluster), len(ready), count, action.MinReady)
	}
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	return slices.Sorted(slices.Values(ready[:count])), nil
}

// Delete starts the pods' termination, with their own grace period, and does not wait for it to end.
func Delete(ctx context.Context, cluster scenarios.Cluster, pods []string) error {
	_, err := kubectl(ctx, cluster, append([]string{"delete", "pods", "--wait=false", "--"}, pods...)...)
	return err
}
