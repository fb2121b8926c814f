package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/faultproxy"
)

func newFaultAddCommand(f *faultFlags) *cobra.Command {
	var (
		fault    faultproxy.Fault
		match    faultproxy.Match
		headers  []string
		lifetime time.Duration
	)
	cmd := &cobra.Command{
		Use:   "add [PROXY]",
		Short: "Add a fault",
		Long: `Add puts a fault on a proxy, which need not be named if it is the only one. Each key of a
fault in a scenario is a flag, and takes the same values. With --for, the proxy lifts the
fault by itself.`,
		Example: `  chaos fault add payments --latency 300ms --jitter 50ms --for 30s
  chaos fault add payments --error 503 --probability 30% --path '/charge*' --header 'X-Team: checkout'
  chaos fault add payments --error '{status: 429, retry_after: 2s}' --for 1m
  chaos fault add db --error deadlock --query 'UPDATE stock*' --for 30s
  chaos fault add db --drop reset --control https://10.0.0.7:8474 --control https://10.0.0.8:8474`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("for") && lifetime <= 0 {
				return errors.New("--for must be above 0; leave it out for a fault that stays until it is cleared")
			}
			if err := addMatch(&fault, match, headers); err != nil {
				return err
			}
			if err := fault.Validate(); err != nil {
				return err
			}
			return f.each(cmd, argument(args, 0), func(c controlled) error { return addFault(cmd, c, fault, lifetime) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.DurationVar(&lifetime, "for", 0, "lift the fault after this long (default: when it is cleared)")
	registerFaultKeys(flags, &fault)
	flags.StringVar(&match.Method, "method", "", "hit only calls with this `METHOD`")
	flags.StringVar(&match.Path, "path", "", "hit only calls to this `PATH`; * matches any text")
	flags.StringVar(&match.Query, "query", "", "hit only this SQL `STATEMENT`; * matches any text")
	flags.StringVar(&match.Transaction, "transaction", "", "hit only statements whose transaction has had this `STATEMENT`")
	flags.StringVar(&match.Command, "command", "", "hit only this Redis `COMMAND`")
	flags.StringVar(&match.Key, "key", "", "hit only Redis commands that name this `KEY`; * matches any text")
	flags.StringArrayVar(&headers, "header", nil, "hit only calls with this header, as `'NAME: VALUE'` (repeatable)")
	return cmd
}

func addFault(cmd *cobra.Command, c controlled, fault faultproxy.Fault, lifetime time.Duration) error {
	if len(c.proxies) != 1 {
		return withExit(exitUsage, fmt.Errorf("name the proxy; it has %s", proxyNames(c.proxies)))
	}
	name := c.proxies[0].Name
	added, err := c.AddFault(cmd.Context(), name, fault, lifetime)
	if err != nil {
		return err
	}
	until := "until it is cleared"
	if lifetime > 0 {
		until = "for " + lifetime.String()
	}
	cmd.Printf("added %s to %s at %s: %s, %s\n", added.ID, name, c.URL(), display.Line(added.Description), until)
	if fault.Drop == faultproxy.Silent {
		cmd.Println("The connections that it picked stay silent even after that, until their callers close them.")
	}
	return nil
}

func addMatch(fault *faultproxy.Fault, match faultproxy.Match, headers []string) error {
	if reflect.ValueOf(match).IsZero() && len(headers) == 0 {
		return nil
	}
	if fault.Match != nil {
		return errors.New("give --match, or flags such as --method, --path and --query, not both")
	}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return errors.New("--header takes 'NAME: VALUE'")
		}
		if match.Headers == nil {
			match.Headers = map[string]string{}
		}
		match.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	fault.Match = &match
	return nil
}

// registerFaultKeys makes a flag of each key of a fault, so that a new effect needs nothing here.
func registerFaultKeys(flags *pflag.FlagSet, fault *faultproxy.Fault) {
	for field, value := range reflect.ValueOf(fault).Elem().Fields() {
		key := field.Tag.Get("yaml")
		if key == "-" || key == "" {
			continue
		}
		name, doc := strings.ReplaceAll(key, "_", "-"), strings.TrimSuffix(field.Tag.Get("doc"), ".")
		usage := strings.ToLower(doc[:1]) + doc[1:]
		if enabled, ok := reflect.TypeAssert[*bool](value.Addr()); ok {
			flags.BoolVar(enabled, name, false, usage)
			continue
		}
		if enum, ok := reflect.TypeAssert[interface{ Values() []string }](value); ok && !strings.Contains(usage, enum.Values()[0]) {
			usage += ": " + strings.Join(enum.Values(), ", ")
		}
		flags.Func(name, usage, func(text string) error {
			if err := setFaultKey(fault, key, text); err != nil {
				return err
			}
			if value.IsZero() {
				return errors.New("that would do nothing")
			}
			return nil
		})
	}
}

// setFaultKey reads text as the YAML value of one key. The fault's other keys stay.
func setFaultKey(fault *faultproxy.Fault, key, text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	object, err := json.Marshal(map[string]any{key: value})
	if err != nil {
		return err
	}
	return fault.UnmarshalJSON(object)
}
