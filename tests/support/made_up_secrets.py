"""Model-written secrets, in the places where real ones stand. Each is a frame, and the secret that fills its `§`."""

import random
import string

_chance = random.Random(0)


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=length))


def hexes(length):
    return noise(length, "0123456789abcdef")


WORD, MIXED, ODD = "swordfish", "Zq7Xv9Kp", "Zq7@Xv/9K&p4;Wm2"
FORMS = [
    ("password      = §", WORD),
    ("api_key    :    §", MIXED),
    ("user        bob\npassword    §\n", WORD),
    ("Password:\t§", WORD),
    ("<password>§</password>", WORD),
    ('<db:Password encrypted="no">§</db:Password>', ODD),
    ("<secret><![CDATA[§]]></secret>", MIXED),
    ('<add key="DbPassword" value="§"/>', WORD),
    ("<key>APIKey</key>\n<string>§</string>", MIXED),
    ('<login user="bob" password="§"/>', ODD),
    ("**Password:** §", MIXED),
    ("- **API key**: `§`", MIXED),
    ("| password | § |", MIXED),
    ("The password is `§`.", WORD),
    ("The password for the staging database is §.", MIXED),
    ("CREATE USER bob IDENTIFIED BY '§';", WORD),
    ("ALTER ROLE bob WITH PASSWORD '§';", WORD),
    ("create user bob with encrypted password '§';", MIXED),
    ("SET PASSWORD = PASSWORD('§');", MIXED),
    ("machine example.org login bob password §", WORD),
    ("machine example.org\n  login bob\n  password §\n", WORD),
    ("- name: DB_PASSWORD\n  value: §\n", WORD),
    ('- name: STRIPE_KEY\n  value: "§"\n', MIXED),
    ('{"name": "DB_PASS", "value": "§"}', WORD),
    ("password: |\n  §\n", MIXED),
    ("client-key-data: §", noise(60)),
    ("DB_PASS=§", WORD),
    ("export SMTP_PW='§'", ODD),
    ("STRIPE_KEY=§", noise(24)),
    ("GITHUBTOKEN=§", noise(24)),
    ("SECRET_KEY_BASE=§", hexes(64)),
    ("ENV DB_PASSWORD §", MIXED),
    ('const dbPass = "§";', MIXED),
    ('password: str = "§"', WORD),
    ("'password' => '§',", WORD),
    ('token := "§"', MIXED),
    ("define('DB_PASSWORD', '§');", WORD),
    ('os.environ["API_KEY"] = "§"', MIXED),
    ('{"auth": "§"}', noise(32)),
    ('{"pin": §}', "482193"),
    ("My PIN is §.", "4821"),
    ("cvv: §", "739"),
    ("DB_PASSWORD=§", ODD),
    ("password: §", "horse&battery;staple"),
    ("Server=db;Password=§;Encrypt=true", "Zq7@Xv/9K"),
    ("postgres://app:§@db.example.org:5432/main", ODD),
    ("redis://:§@cache/0", "Zq7@Xv9Kp"),
    ("https://§@example.org/repo.git", hexes(40)),
    ("https://example.org/a?sv=1&sig=§&se=2", noise(43)),
    ("https://example.org/a?key=§", noise(32)),
    ("curl -u bob:§ https://example.org", WORD),
    ("curl -s https://example.org \\\n  --user 'bob:§'", ODD),
    ("curl -H 'X-Api-Key: §' example.org", MIXED),
    ("mysql -u root -p§ shop", WORD),
    ("sshpass -p '§' ssh host", WORD),
    ("docker login -u bob -p § example.org", WORD),
    ("redis-cli -h cache -a § ping", MIXED),
    ("deploy --db-password § --yes", WORD),
    ("requirepass §", MIXED),
    ('ConvertTo-SecureString "§" -AsPlainText', MIXED),
    ("echo '§' | sudo -S ls", MIXED),
    ("echo § | docker login -u bob --password-stdin", MIXED),
    ("smbclient //host/share -U bob%§", MIXED),
    ("requests.get(url, auth=('bob', '§'))", WORD),
    ('connection.setPassword("§");', WORD),
    ('variable "db_password" {\n  default = "§"\n}', WORD),
    ('<property name="password">§</property>', WORD),
    ("CREATE LOGIN bob WITH PASSWORD = N'§'", WORD),
    ("machine example.org password § login bob", WORD),
    ("Your verification code is §", "839201"),
    ("https://hooks.slack.com/services/§", "T0AB12CD3/B0EF45GH6/" + noise(24)),
    ("     1\t-----BEGIN PRIVATE" + " KEY-----\n     2\t§\n     3\tAb==\n", noise(64)),
    *(
        ("use § now", key)
        for key in (
            *(prefix + noise(36) for prefix in ("xai-", "whsec_", "pypi-", "hvs.", "lin_api_", "ya29.", "dckr_pat_")),
            *(prefix + hexes(32) for prefix in ("shpat_", "dop_v1_", "SK", "dapi", "key-")),
            f"SG.{noise(22)}.{noise(43)}",
            f"123456789:AA{noise(33)}",
            f"{hexes(32)}-us14",
        )
    ),
]
ORDINARY = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "sha256:" + hexes(64),
    "cache_key: 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "run 3f2b8c1e-5d4a-4b7e-9c0d-1a2b3c4d5e6f",
    "def login(user: str, password: str, token: Optional[str] = None):",
    "client = Client(api_key=api_key, token=self.token)",
    'password = os.environ["DB_PASSWORD"]',
    "const token = await getToken();",
    "if password == other: pass",
    "token = tokens[0]",
    "API_KEY=$API_KEY DB_PASS=${DB_PASS} ./run",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "sorted(rows, key=lambda row: row.created_at)",
    "const STORAGE_KEY = 'app-settings-v2'",
    "--- PASS: TestLogin2 (0.01s)",
    "PWD=/home/bob/project",
    "from huggingface_hub import hf_hub_download_with_retries",
    "npm_config_registry_mirror_url",
    "The token is expired, and the password was reset.",
    "http://localhost:3000/@scope/package",
    "docker run -u 1000:1000 -p 8080:80 image",
    "mkdir -p build && mysql -u root -p shop",
    "cat token | base64 -d",
    'echo "Password: " && read answer && echo "done"',
]
