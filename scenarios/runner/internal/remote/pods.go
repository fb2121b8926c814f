package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/kube"
)

// podPollInterval is less than a new pod takes to get ready, and spares the API server.
const podPollInterval = 2 * time.Second

// place is where a replica's control API is. It has a pod only if it was found by label.
type place struct{ url, pod string }

func find(ctx context.Context, remote scenarios.Remote) ([]place, error) {
	var places []place
	for _, url := range remote.URLs {
		places = append(places, place{url: url})
	}
	if remote.Pods == nil {
		return places, nil
	}
	pods, err := kube.Find(ctx, remote.Pods.Cluster)
	for _, pod := range pods {
		if pod.IP == "" {
			return nil, fmt.Errorf("pod %s has no address yet; wait until it runs", pod.Name)
		}
		places = append(places, placeOf(pod, *remote.Pods))
	}
	return places, err
}

func placeOf(pod kube.Pod, pods scenarios.Pods) place {
	scheme := "http://"
	if pods.TLS {
		scheme = "https://"
	}
	return place{scheme + net.JoinHostPort(pod.IP, strconv.Itoa(pods.Port)), pod.Name}
}

// watchPods looks for pods that start during the run, since their calls would be neither faulted nor seen.
func (g *Group) watchPods(ctx context.Context) {
	original, lastLook := len(g.current()), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(podPollInterval):
		}
		look := time.Now()
		pods, err := kube.Find(ctx, g.spec.Remote.Pods.Cluster)
		if err != nil {
			continue // every pod may have been killed just now
		}
		for _, pod := range pods {
			if pod.IP == "" || slices.Contains(g.Replicas(), pod.Name) {
				continue
			}
			if err := g.adopt(ctx, pod, original); err != nil && pod.Ready && ctx.Err() == nil {
				g.lose(pod.Name, lastLook, err, false)
				return
			}
		}
		lastLook = look
	}
}

// adopt gives the faults in force to a pod that replaces a killed one.
// It shares that one's excuse: having no baseline, it is recorded but not judged by itself.
func (g *Group) adopt(ctx context.Context, pod kube.Pod, original int) error {
	replicas := g.current()
	if spared := slices.DeleteFunc(g.current(), func(r *replica) bool { return r.killed.Load() }); len(spared) >= original {
		return errors.New("it started during the run, and took calls that were neither faulted nor seen; hold the number of replicas still")
	}
	joining, cancel := context.WithTimeout(ctx, podPollInterval)
	defer cancel()
	r, err := g.join(joining, placeOf(pod, *g.spec.Remote.Pods), len(replicas))
	if err != nil {
		return err
	}
	g.lose(r.name, time.Now(), errors.New("it replaced a pod that the scenario killed"), true)
	g.mu.Lock()
	g.replicas = append(g.replicas, r)
	g.mu.Unlock()
	g.watchers.Go(func() { r.watch(ctx) })
	return r.applyFaults(ctx)
}
