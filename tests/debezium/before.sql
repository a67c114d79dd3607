-- The tables, and the rows that the snapshot finds.
-- A row of over 2 kB moves its longer columns out of line, and Debezium then marks those that an update left alone.
CREATE TABLE customers (
    id int PRIMARY KEY, name text, op text, line1 text, line2 text, city text, postcode text, notes text
) WITH (toast_tuple_target = 128);
ALTER TABLE customers ALTER line1 SET STORAGE EXTERNAL, ALTER notes SET STORAGE EXTERNAL;

CREATE TABLE orders (
    shop text, no numeric(10), ship_street text, ship_number numeric, ship_city text,
    bill_street text, bill_number numeric(5), bill_city text, stops jsonb, PRIMARY KEY (shop, no)
);
ALTER TABLE orders ALTER stops SET STORAGE EXTERNAL;

CREATE TABLE depots (code text PRIMARY KEY, address text NOT NULL, phone text);
ALTER TABLE depots REPLICA IDENTITY FULL;

INSERT INTO customers VALUES
    (1, 'Ana', 'new', '8 Mill Lane', NULL, 'Bath', 'BA1 1AA', NULL),
    (2, 'Ben', 'new', '3 Quay Road', 'Flat 2', 'Bristol', 'BS1 4DJ', NULL),
    (3, 'Cem', 'new', NULL, NULL, NULL, NULL, NULL);
INSERT INTO orders VALUES ('uk', 1001, 'Mill Lane', 8, 'Bath', 'Quay Road', 3, 'Bristol', NULL);
INSERT INTO depots VALUES ('north', '20 Dock Street, Leeds', '1');
