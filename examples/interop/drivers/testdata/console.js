// Runs the commands of console_test.go with the driver that the first argument names.
const readline = require('node:readline');

const table = (rows) => rows.map((row) => row.join(',')).join(';');
const ignore = () => {};

const drivers = {
  async pg(url) {
    const client = new (require('pg').Client)(url).on('error', ignore);
    await client.connect();
    return {
      async query(sql, ...values) {
        const text = sql.replace('?', '$1');
        return table((await client.query({ text, values, name: values.length ? text : undefined, rowMode: 'array' })).rows);
      },
      close: () => client.end(),
    };
  },

  async mysql2(url) {
    const client = await require('mysql2/promise').createConnection({ uri: url, rowsAsArray: true });
    client.on('error', ignore);
    return {
      async query(sql, ...values) {
        const [rows] = await (values.length ? client.execute(sql, values) : client.query(sql));
        return Array.isArray(rows) ? table(rows) : '';
      },
      close: () => client.end(),
    };
  },

  async ioredis(url) {
    const client = new (require('ioredis'))(url, { lazyConnect: true }).on('error', ignore);
    await client.connect();
    return {
      query: async (command, ...values) => String(await client.call(...command.split(' '), ...values)),
      close: async () => client.disconnect(),
    };
  },
};

async function main() {
  let url, session;
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [command, ...args] = line.split('\t');
    try {
      if (command === 'query') {
        console.log('ok', await session.query(...args));
        continue;
      }
      await session?.close().catch(ignore);
      session = undefined;
      if (command !== 'close') {
        url = args[0] ?? url;
        session = await drivers[process.argv[2]](url);
      }
      console.log('ok');
    } catch (e) {
      console.log('error', e.constructor.name, e.severity ?? '', e.code ?? '', e.errno ?? '', e.sqlState ?? '', e.message.split('\n')[0]);
    }
  }
}

main();
