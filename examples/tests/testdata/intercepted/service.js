// Answers each request once it has fetched every URL in $CALLS, and /ping of the socket in $SOCKET.
const http = require('node:http');

const ping = () => new Promise((resolve, reject) => {
  http.get({ socketPath: process.env.SOCKET, path: '/ping' }, (answer) => answer.resume().on('end', resolve)).on('error', reject);
});

http.createServer(async (_, response) => {
  try {
    await ping();
    for (const url of process.env.CALLS.split(' ')) await (await fetch(url)).text();
    response.end();
  } catch (error) {
    response.writeHead(502).end(String(error.cause ?? error));
  }
}).listen(process.env.PORT, '127.0.0.1');
