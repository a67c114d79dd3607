-- What happens while Debezium runs.
INSERT INTO customers VALUES
    (4, 'Dee', 'new', '14 Park Row', NULL, 'Leeds', 'LS1 5HD', NULL),
    (5, 'Eli Montgomery-Fairweather', 'new', 'The Old Coach House, 27 Upper Richmond Road West', 'Flat 4', 'London', 'SW14 8AH', repeat('note ', 500)),
    (6, 'Fay', 'new', '9 Castle Street', NULL, 'Oxford', 'OX1 1AY', NULL),
    (7, 'Gus', 'new', '2 Abbey Road', NULL, 'York', 'YO1 7HH', NULL);
UPDATE customers SET name = 'Anna' WHERE id = 1;
UPDATE customers SET line1 = '5 Quay Road', line2 = NULL WHERE id = 2;
UPDATE customers SET name = 'Elias' WHERE id = 5;
UPDATE customers SET postcode = 'SW14 7NX' WHERE id = 5;
UPDATE customers SET line1 = NULL, city = NULL, postcode = NULL WHERE id = 6;
UPDATE customers SET id = 70 WHERE id = 7;
DELETE FROM customers WHERE id = 4;

INSERT INTO orders VALUES
    ('uk', 1002, 'Park Row', 14, 'Leeds', NULL, NULL, NULL,
     '[{"line": "1 High Street", "city": "Ely"}, {"line": "2 High Street", "city": "Ely"}, {"line": "3 Fore Street", "city": "Exeter"}]'),
    ('ie', 1001, 'Dame Street', 30, 'Dublin', 'Dame Street', 32, 'Dublin',
     jsonb_build_array(jsonb_build_object('line', '6 Shop Street', 'city', 'Galway', 'note', repeat('ring ', 500)))),
    ('ie', 1002, 'Patrick Street', 7, 'Cork', 'Patrick Street', 7, 'Cork', '[{"line": "4 Main Street", "city": "Cavan"}]');
UPDATE orders SET bill_street = NULL, bill_number = NULL, bill_city = NULL WHERE (shop, no) = ('uk', 1001);
UPDATE orders SET stops = stops - 1 WHERE (shop, no) = ('uk', 1002);
UPDATE orders SET ship_number = 31 WHERE (shop, no) = ('ie', 1001);
DELETE FROM orders WHERE (shop, no) = ('ie', 1002);

UPDATE depots SET phone = '2';
DELETE FROM depots;
TRUNCATE depots;
SELECT pg_logical_emit_message(true, 'audit', 'checked');
INSERT INTO depots VALUES ('south', '11 Harbour Road, Poole', '3');
