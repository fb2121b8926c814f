DROP TABLE IF EXISTS orders, stock;

CREATE TABLE stock AS SELECT 1000 AS items;
CREATE TABLE orders (id text NOT NULL);

\if :unique_key
ALTER TABLE orders ADD UNIQUE (id);
\endif
