-- A store as version 0.1 wrote it. Every later version must open it, so never edit this.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE choices (
    record INTEGER NOT NULL REFERENCES records, state TEXT NOT NULL, action TEXT NOT NULL,
    times INTEGER NOT NULL, PRIMARY KEY (record, state, action));
INSERT INTO "choices" VALUES(1,'hard 11 v 10','hit',1);
INSERT INTO "choices" VALUES(1,'hard 16 v 10','stick',1);
INSERT INTO "choices" VALUES(2,'hard 11 v A','hit',1);
INSERT INTO "choices" VALUES(2,'hard 16 v A','stick',1);
INSERT INTO "choices" VALUES(2,'soft 17 v 2','hit',1);
INSERT INTO "choices" VALUES(2,'soft 18 v 2','hit',1);
INSERT INTO "choices" VALUES(2,'hard 18 v 2','stick',1);
INSERT INTO "choices" VALUES(3,'soft 15 v 8','hit',1);
INSERT INTO "choices" VALUES(3,'hard 13 v 8','hit',1);
INSERT INTO "choices" VALUES(3,'hard 15 v 8','stick',1);
INSERT INTO "choices" VALUES(3,'hard 17 v 8','stick',1);
INSERT INTO "choices" VALUES(3,'hard 9 v 10','hit',1);
INSERT INTO "choices" VALUES(3,'hard 17 v 10','stick',1);
INSERT INTO "choices" VALUES(3,'hard 16 v 5','stick',1);
INSERT INTO "choices" VALUES(3,'natural v 9','hit',1);
INSERT INTO "choices" VALUES(3,'hard 15 v 9','stick',1);
CREATE TABLE hands (
    id INTEGER PRIMARY KEY, record INTEGER NOT NULL REFERENCES records, kind TEXT NOT NULL,
    played TEXT NOT NULL, player TEXT NOT NULL, dealer TEXT NOT NULL, actions TEXT NOT NULL,
    reward REAL NOT NULL);
INSERT INTO "hands" VALUES(1,1,'plain','2027-01-01T04:02:02Z','7d 4h 5c','10s 10d','hit stick',-1.0);
INSERT INTO "hands" VALUES(2,2,'plain','2027-01-01T04:02:02Z','5h 6s 5s','As Jd','hit stick',-1.0);
INSERT INTO "hands" VALUES(3,2,'plain','2027-01-01T04:02:02Z','Ac 6h As 10h','2c 8c Ah','hit hit stick',-1.0);
INSERT INTO "hands" VALUES(4,3,'plain','2027-01-01T04:02:02Z','Ah 4h 8h 2h','8d 5s 8h','hit hit stick',-1.0);
INSERT INTO "hands" VALUES(5,3,'plain','2027-01-01T04:02:02Z','7c Kd','8c 5h Jc','stick',1.0);
INSERT INTO "hands" VALUES(6,3,'plain','2027-01-01T04:02:02Z','2d 7d 8s','Qh 2c 3d 2c','hit stick',0.0);
INSERT INTO "hands" VALUES(7,3,'plain','2027-01-01T04:02:02Z','6s Qd','5d 8c As Kc','stick',1.0);
INSERT INTO "hands" VALUES(8,3,'plain','2027-01-01T04:02:02Z','10d Ad 4c','9c Qc','hit stick',-1.0);
INSERT INTO "hands" VALUES(9,3,'hinted','2027-01-01T04:02:02Z','Ac 5s Js','7h Ks','hit stick',-1.0);
INSERT INTO "hands" VALUES(10,3,'drilled','2027-01-01T04:02:02Z','8s 7h','8c 6d Kh','stick',1.0);
CREATE TABLE records (id INTEGER PRIMARY KEY, rules TEXT NOT NULL, began TEXT NOT NULL);
INSERT INTO "records" VALUES(1,'natural','2027-01-01T04:02:02Z');
INSERT INTO "records" VALUES(2,'plain','2027-01-01T04:02:02Z');
INSERT INTO "records" VALUES(3,'plain','2027-01-01T04:02:02Z');
CREATE TABLE unfinished (
    ticket TEXT PRIMARY KEY, rules TEXT NOT NULL, process INTEGER NOT NULL,
    player TEXT NOT NULL, dealer TEXT NOT NULL, actions TEXT NOT NULL);
INSERT INTO "unfinished" VALUES('35695704d19843569f2c5445d922646b','plain',99999999,'Qs Qc','9c','');
CREATE INDEX hands_in_order ON hands (record, kind, id, reward);
COMMIT;
