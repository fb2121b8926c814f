package redis

import (
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// spec is what a command does, as far as faults and checks care.
type spec struct {
	role wire.Role
	keys keyLayout
	traits
}

// keyLayout tells which arguments are keys.
type keyLayout int

const (
	firstIsKey keyLayout = iota
	noKeys
	allAreKeys
	twoKeys          // a source and a destination
	keysAndValues    // in turns
	keysThenTimeout  // all but the last
	countedKeys      // their number, then the keys
	countedAfterOne  // a script or a timeout, their number, then the keys
	keysAfterStreams // the word STREAMS, the keys, then as many ids
)

type traits int

const (
	// writes marks what a replica refuses, and grows what a full server refuses as well.
	writes traits = 1 << iota
	grows
	// counts marks a write whose reply is above 0 if it changed anything.
	counts
	// scripted marks a write whose reply does not tell what it changed.
	scripted
	// subscribes marks a command that is confirmed in the form of a pushed message.
	subscribes
)

// specGroup is the commands that share a spec.
type specGroup struct {
	spec
	names string
}

var specs = indexSpecs([]specGroup{
	{spec{wire.Login, noKeys, 0}, "AUTH HELLO"},
	{spec{wire.Housekeeping, noKeys, 0}, `ACL ASKING CLIENT CLUSTER COMMAND CONFIG DEBUG DISCARD ECHO FUNCTION INFO LASTSAVE LATENCY
		MEMORY MODULE MONITOR MULTI OBJECT PING PSYNC PUBSUB QUIT READONLY READWRITE REPLCONF RESET ROLE SCRIPT SELECT SENTINEL
		SLOWLOG SYNC TIME UNWATCH XINFO`},
	{spec{wire.Housekeeping, allAreKeys, 0}, "WATCH"},
	{spec{wire.Commit, noKeys, 0}, "EXEC"},

	{spec{wire.Read, firstIsKey, 0}, `BITCOUNT BITFIELD_RO BITPOS DUMP EXPIRETIME GEODIST GEOHASH GEOPOS GEORADIUS GEORADIUS_RO
		GEORADIUSBYMEMBER GEORADIUSBYMEMBER_RO GEOSEARCH GET GETBIT GETRANGE HEXISTS HGET HGETALL HKEYS HLEN HMGET HPTTL HRANDFIELD HSCAN
		HSTRLEN HTTL HVALS LINDEX LLEN LPOS LRANGE PEXPIRETIME PTTL SCARD SISMEMBER SMEMBERS SMISMEMBER SORT SORT_RO SRANDMEMBER SSCAN
		STRLEN SUBSTR TTL TYPE XLEN XPENDING XRANGE XREVRANGE ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX
		ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE BF.EXISTS FT.AGGREGATE FT.SEARCH
		JSON.GET JSON.MGET TS.GET TS.RANGE`},
	{spec{wire.Read, allAreKeys, 0}, "EXISTS MGET PFCOUNT SDIFF SINTER SUNION TOUCH"},
	{spec{wire.Read, twoKeys, 0}, "LCS"},
	{spec{wire.Read, noKeys, 0}, "DBSIZE KEYS RANDOMKEY SCAN"},
	{spec{wire.Read, countedKeys, 0}, "SINTERCARD ZDIFF ZINTER ZINTERCARD ZUNION"},
	{spec{wire.Read, countedAfterOne, 0}, "EVAL_RO EVALSHA_RO FCALL_RO"},
	{spec{wire.Read, keysAfterStreams, 0}, "XREAD"},

	{spec{wire.IdempotentWrite, firstIsKey, writes | grows}, `GEOADD GEOSEARCHSTORE GETSET HMSET HSET JSON.SET LSET PFADD PSETEX RESTORE SET
		SETBIT SETEX SETRANGE ZADD ZDIFFSTORE ZINTERSTORE ZRANGESTORE ZUNIONSTORE`},
	{spec{wire.IdempotentWrite, firstIsKey, writes | grows | counts}, "HSETNX SADD SETNX"},
	{spec{wire.IdempotentWrite, keysAndValues, writes | grows}, "MSET MSETNX"},
	{spec{wire.IdempotentWrite, allAreKeys, writes | grows}, "PFMERGE SDIFFSTORE SINTERSTORE SUNIONSTORE"},
	{spec{wire.IdempotentWrite, twoKeys, writes | grows}, "COPY"},
	{spec{wire.IdempotentWrite, twoKeys, writes}, "RENAME RENAMENX SMOVE"},
	{spec{wire.IdempotentWrite, firstIsKey, writes}, "GETDEL GETEX HEXPIRE HPEXPIRE LTRIM XAUTOCLAIM XCLAIM XTRIM"},
	{spec{wire.IdempotentWrite, firstIsKey, writes | counts}, `EXPIRE EXPIREAT HDEL JSON.DEL MOVE PERSIST PEXPIRE PEXPIREAT SREM XACK XDEL
		ZREM ZREMRANGEBYLEX ZREMRANGEBYSCORE`},
	{spec{wire.IdempotentWrite, allAreKeys, writes | counts}, "DEL UNLINK"},
	{spec{wire.IdempotentWrite, noKeys, writes}, "FLUSHALL FLUSHDB XGROUP"},

	{spec{wire.Write, firstIsKey, writes | grows}, "APPEND DECR DECRBY HINCRBY HINCRBYFLOAT INCR INCRBY INCRBYFLOAT LPUSH RPUSH XADD ZINCRBY"},
	{spec{wire.Write, firstIsKey, writes | grows | counts}, "LINSERT LPUSHX RPUSHX"},
	{spec{wire.Write, firstIsKey, writes}, "LPOP RPOP SPOP ZPOPMAX ZPOPMIN"},
	{spec{wire.Write, firstIsKey, writes | counts}, "LREM ZREMRANGEBYRANK"},
	{spec{wire.Write, twoKeys, writes | grows}, "LMOVE RPOPLPUSH"},
	{spec{wire.Write, countedKeys, writes}, "LMPOP ZMPOP"},
	{spec{wire.Write, keysAfterStreams, writes}, "XREADGROUP"},
	{spec{wire.Write, countedAfterOne, writes | grows | scripted}, "EVAL EVALSHA FCALL"},
	{spec{wire.Write, firstIsKey, 0}, "PUBLISH SPUBLISH"},

	{spec{wire.Wait, keysThenTimeout, writes}, "BLPOP BRPOP BZPOPMAX BZPOPMIN"},
	{spec{wire.Wait, twoKeys, writes | grows}, "BLMOVE BRPOPLPUSH"},
	{spec{wire.Wait, countedAfterOne, writes}, "BLMPOP BZMPOP"},
	{spec{wire.Wait, noKeys, 0}, "WAIT WAITAOF"},
	{spec{wire.Wait, allAreKeys, subscribes}, "PSUBSCRIBE SSUBSCRIBE SUBSCRIBE"},
	{spec{wire.Housekeeping, allAreKeys, subscribes}, "PUNSUBSCRIBE SUNSUBSCRIBE UNSUBSCRIBE"},
})

// unknownCommand could do anything, so repeating it is never taken to be safe.
var unknownCommand = spec{wire.Write, firstIsKey, scripted}

// namedSpec carries its name, so that reading a known command allocates none.
type namedSpec struct {
	spec
	name string
}

func indexSpecs(groups []specGroup) map[string]namedSpec {
	index := map[string]namedSpec{}
	for _, group := range groups {
		for name := range strings.FieldsSeq(group.names) {
			index[name] = namedSpec{group.spec, name}
		}
	}
	return index
}

func (t traits) has(trait traits) bool { return t&trait != 0 }
