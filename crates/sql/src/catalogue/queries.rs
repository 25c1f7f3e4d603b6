//! The catalogue's queries in each dialect.

use crate::Dialect;

pub struct Queries {
    pub version: &'static str,
    pub schemas: &'static str,
    pub tables: &'static str,
    /// For each column of each unique index: the index, the column, and 1 for the primary key.
    pub unique: &'static str,
    /// These two give a schema and a table in each row.
    pub full_name: &'static str,
    pub dependants: &'static str,
}

/// MariaDB has the first, and MySQL from 8.0.17 the second. The third overlooks spaces at the end.
pub const MYSQL_EXACT_COLLATION: &str = "SELECT collation_name FROM information_schema.collations \
    WHERE collation_name IN ('utf8mb4_nopad_bin', 'utf8mb4_0900_bin', 'utf8mb4_bin') \
    ORDER BY collation_name = 'utf8mb4_bin', 1 DESC LIMIT 1";

pub const MYSQL_WITHOUT_UNDO: &str = "SELECT table_name FROM information_schema.tables \
    JOIN information_schema.engines USING (engine) \
    WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? AND transactions <> 'YES'";

pub const SQLITE_OWN_REFERENCES: &str =
    "SELECT 'own' FROM pragma_foreign_key_list(?2) WHERE `table` = ?2 COLLATE NOCASE";

/// All columns, as MySQL and MariaDB have different ones for an index that is switched off.
pub const MYSQL_INDEXES: &str = "SELECT * FROM information_schema.statistics \
    WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? AND seq_in_index = 1 AND index_type = 'BTREE'";

pub fn of(dialect: Dialect) -> Queries {
    match dialect {
        Dialect::Postgres => Queries {
            version: "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)",
            schemas: "SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' \
                AND has_schema_privilege(oid, 'USAGE') ORDER BY 1",
            tables: "SELECT relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
                WHERE relkind IN ('r', 'p', 'v', 'm', 'f') \
                AND coalesce(nspname = $1, pg_table_is_visible(c.oid) AND nspname <> 'pg_catalog') ORDER BY 1",
            unique: "SELECT indexrelid::text, coalesce(attname::text, ''), indisprimary::int::text FROM pg_index \
                CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS part(number, place) \
                LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number \
                WHERE indrelid = to_regclass($1) AND indisunique AND indpred IS NULL AND place <= indnkeyatts \
                ORDER BY indexrelid, place",
            full_name: "SELECT nspname::text, relname::text FROM pg_class c \
                JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1)",
            dependants: "SELECT nspname::text, relname::text FROM pg_constraint JOIN pg_class c ON c.oid = conrelid \
                JOIN pg_namespace n ON n.oid = relnamespace \
                WHERE confrelid = to_regclass($1) AND confdeltype IN ('c', 'n', 'd') AND NOT relispartition",
        },
        Dialect::MySql => Queries {
            version: "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), \
                SUBSTRING_INDEX(VERSION(), '-', 1))",
            schemas: "SELECT schema_name FROM information_schema.schemata \
                WHERE schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1",
            tables: "SELECT table_name FROM information_schema.tables \
                WHERE table_schema = COALESCE(?, DATABASE()) ORDER BY 1",
            unique: "SELECT index_name, column_name, CONCAT(index_name = 'PRIMARY') FROM information_schema.statistics \
                WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? AND non_unique = 0 \
                ORDER BY index_name, seq_in_index",
            full_name: "SELECT table_schema, table_name FROM information_schema.tables \
                WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?",
            dependants: "SELECT constraint_schema, table_name FROM information_schema.referential_constraints \
                WHERE unique_constraint_schema = COALESCE(?, DATABASE()) AND referenced_table_name = ? \
                AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')",
        },
        Dialect::Sqlite => Queries {
            version: "SELECT 'SQLite ' || sqlite_version() FROM (SELECT count(*) FROM sqlite_schema)",
            schemas: "SELECT 'main'",
            tables: "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' \
                AND coalesce(?, 'main') = 'main' ORDER BY 1",
            unique: "SELECT id, name, is_primary FROM (\
                SELECT '' AS id, name, 1 AS is_primary, pk AS place FROM pragma_table_info(?2) WHERE pk UNION ALL \
                SELECT list.name, part.name, 0, seqno FROM pragma_index_list(?2) list, pragma_index_info(list.name) part \
                WHERE list.`unique` AND NOT partial AND origin <> 'pk') ORDER BY id, place",
            full_name: "SELECT 'main', name FROM sqlite_schema WHERE name = ?2 COLLATE NOCASE",
            dependants: "SELECT 'main', own.name FROM sqlite_schema own, pragma_foreign_key_list(own.name) \
                WHERE own.type = 'table' AND `table` = ?2 COLLATE NOCASE AND on_delete NOT IN ('RESTRICT', 'NO ACTION')",
        },
    }
}

/// The type under a column's domains if it has a length or a scale, which the column itself does not show.
const LIMITED_DOMAIN: &str = "WITH RECURSIVE under AS (SELECT t.typbasetype, t.typtypmod UNION ALL \
    SELECT p.typbasetype, p.typtypmod FROM pg_type p JOIN under ON p.oid = under.typbasetype) \
    SELECT format_type(typbasetype, typtypmod) FROM under WHERE typtypmod <> -1 LIMIT 1";

/// For each column: its name, its type as declared, 1 if it has a default, and [`super::Column::base`].
pub fn columns(dialect: Dialect) -> String {
    match dialect {
        Dialect::Postgres => format!(
            "SELECT attname::text, coalesce(({LIMITED_DOMAIN}), format_type(atttypid, atttypmod)), \
            (atthasdef OR attidentity <> '' OR typdefault IS NOT NULL OR relkind NOT IN ('r', 'p'))::int::text, {} \
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_class c ON c.oid = attrelid \
            WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
            base_type("atttypid")
        ),
        Dialect::MySql => "SELECT column_name, CONVERT(column_type USING utf8mb4), \
            CONCAT(COALESCE(column_default, 'NULL') <> 'NULL' OR extra <> '' OR is_nullable = 'NO'), collation_name \
            FROM information_schema.columns WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ? \
            ORDER BY ordinal_position"
            .into(),
        Dialect::Sqlite => "SELECT name, type, dflt_value IS NOT NULL OR hidden > 0, '' FROM pragma_table_xinfo(?2) \
            WHERE hidden <> 1 AND coalesce(?1, 'main') = 'main' ORDER BY cid"
            .into(),
    }
}

/// The name of the PostgreSQL type that is under any domains over the one with this id.
pub fn base_type(id: &str) -> String {
    format!(
        "(WITH RECURSIVE under AS (SELECT oid, typbasetype FROM pg_type WHERE oid = {id} UNION ALL \
        SELECT p.oid, p.typbasetype FROM pg_type p JOIN under ON p.oid = under.typbasetype) \
        SELECT format_type(oid, -1) FROM under WHERE typbasetype = 0)"
    )
}
