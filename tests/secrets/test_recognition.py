"""What is taken for a credential, and what only looks like one."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kgen.credentials.lines import shown_line
from kgen.credentials.masking import masked
from kgen.credentials.text import spans
from kgen.credentials.values import credentials_in

RANDOM = "q7Zk2Lw9Xv4Tb8Nm3Rc6Yd1Hf5Gj0PsAe"  # tokens are put together here, so that no scanner stops at this file

# The credential is between « and ».
IN_ADDRESSES = f"""
https://«me:hunter2»@git.example.com/a.git
git+https://«oauth2:hunter2»@git.example.com/a.git@v1#egg=a
https://«{RANDOM}»@github.com/a/b
https://«{RANDOM}:x-oauth-basic»@github.com/a/b
https://«tok:»@pypi.fury.io/me/
https://«me@example.com:p@ss»@example.com/simple
https://«${{USER}}:hunter2»@example.com/simple
redis://«:hunter2»@cache:6379/0
s3://«AKIA:wJalr/K7MD+ENG»@bucket/model
postgresql://«app:a#b?c»@db/app
mysql --dsn «app:hunter2»@tcp(db:3306)/app
«me:hunter2»@registry.example.com/a:1
https://a.blob.core.windows.net/m?sv=2022&sp=r&sig=«a%2Bb%3D»&se=2030
https://b.s3.amazonaws.com/m?X-Amz-Expires=60&X-Amz-Credential=«A%2F2024»&X-Amz-Signature=«0f3a»
https://storage.googleapis.com/b/m?X-Goog-Signature=«0f3a»
https://example.com/simple?token=«hunter2»
https://gitlab.example.com/api/v4/a?ref=main&private_token=«hunter2»
https://example.com/m?key=«{RANDOM}»
jdbc:sqlserver://db;user=a;password=«hunter2»;encrypt=true
a @ https://«me:hunter2»@example.com/a.whl
"""
LITERALS = f"""
--hf-token=«hunter2»
serve --api-key «hunter2» --port 80
export DB_PASSWORD=«1234»; run
PGPASSWORD='«two words»' psql
db.password=«hunter2»
-Dtrust.password=«changeit» -Xmx1g
AccountName=a;AccountKey=«{RANDOM}==»;EndpointSuffix=b
{{"client_secret": "«hunter2»", "client_id": "a"}}
  password: «correct horse, battery»
aws_secret_access_key = «{RANDOM}»
login(token="«hunter2»")
os.environ["HF_TOKEN"] = "«hunter2»"
curl -H "Authorization: Bearer «hunter2-x»" example.com
curl -s -u me:«hunter2» example.com
use «hf_{RANDOM}» here
«ghp_{RANDOM}»
«AKIA{RANDOM[:16].upper()}»
«eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}»
{{name: HF_TOKEN, value: «hunter2»}}
{{"value":"«hunter2»","name":"HF_TOKEN"}}
core.EnvVar{{Name:"HF_TOKEN", Value:"«hunter2»"}}
args: [--token, «hunter2», --port, 80]
"""
NAMES = """
HF_TOKEN HUGGING_FACE_HUB_TOKEN WANDB_API_KEY AWS_SECRET_ACCESS_KEY MINIO_SECRET_KEY SECRET_KEY_BASE PGPASSWORD DB_PASS
MYSQL_PWD JWT_SECRET SECRET clientSecret apiKey APIKEY GITHUB_TOKEN_2
"""
NEITHER = """
git@github.com:acme/platform.git
ssh://git@github.com/acme/platform.git
git+ssh://git@github.com:acme/a.git@v1
git+https://github.com/acme/a.git@0123456789abcdef0123456789abcdef01234567
https://acme-engineering@dev.azure.com/acme-engineering/ml/_git/platform
https://JaneDoe1984@bitbucket.org/acme/platform.git
abfss://models2024x7container@account.dfs.core.windows.net/a
oci://model:1.0@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
oci://registry.example.com:5000/model@sha256:0123
registry.example.com/a:1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
hf://Qwen/Qwen2.5-72B:main@v1
https://example.com:8443/@scope/package
https://example.com/a?by=me@example.com&key=models/a.bin&page_token=3&tokens=5
https://${INDEX_USER}:${INDEX_TOKEN}@example.com/simple
https://__token__:${TOKEN}@example.com/simple
postgresql://$(USER):$(PASSWORD)@db/app
https://$TOKEN@github.com/a
f"postgresql://{user}:{password}@db/app"
"https://%s:%s@db"
https://example.com/m?token=$(TOKEN)&sig=${SIG}
serviceAccount:runner@project.iam.gserviceaccount.com
--max-tokens 5 --tokenizer x --max-num-batched-tokens=8192 --eos-token </s> --pad_token=pad
--use-auth-token true --token --verbose
--token=$(HF_TOKEN) --password "$PASSWORD" --api-key={{inputs.key}} --secret=${trialParameters.s}
--token-file /run/token --password-stdin --tls-private-key=/tls/tls.key --image-pull-secret regcred
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASSWORD" example.com
TOKEN=$(cat /run/token)
login(token=token, password=args.password, api_key=os.environ["KEY"])
    token: str = ""
clientSecret: $oidc.okta.clientSecret
secrets: {HF_TOKEN: {name: hf, key: token}}
volumes: {keys: {mountPath: /keys, secret: api-keys}}
the Secret hf-token: it has no key password
hf_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
"""


def marked(text):
    for span in reversed(spans(text)):
        text = f"{text[: span.start]}«{text[span.start : span.end]}»{text[span.end :]}"
    return text


def plain(text):
    return text.replace("«", "").replace("»", "")


@pytest.mark.parametrize(
    ("line", "in_address"),
    [
        (line, lines is IN_ADDRESSES)
        for lines in (IN_ADDRESSES, LITERALS, NEITHER)
        for line in lines.split("\n")
        if line
    ],
)
def test_text(line, in_address):
    assert marked(plain(line)) == line
    assert all(span.in_address == in_address for span in spans(plain(line)))
    assert spans(masked(plain(line))) == ()


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_says_so(name):
    assert credentials_in({"env": {name: "hunter2"}}) == {"hunter2"}
    assert credentials_in({"env": [{"name": name, "value": "hunter2"}]}) == {"hunter2"}


@pytest.mark.parametrize(
    "value",
    [
        "{TOKENIZERS_PARALLELISM: 'false', MAX_TOKENS: 5, MAX_TOKEN: 512, EOS_TOKEN: end, TOKENIZER: bert}",
        "{HF_TOKEN_PATH: /a, PASSWORD_FILE: b, TOKEN_URL: 'https://a/t', SECRET_NAME: hub, IMAGE_PULL_SECRET: hub}",
        "{HF_TOKEN: '', API_KEY: $(KEY), OPENAI_API_KEY: EMPTY, ALLOW_EMPTY_PASSWORD: 'yes', PWD: /work, BYPASS: a}",
        "{GOOGLE_APPLICATION_CREDENTIALS: /keys/a.json, PRIVATE_KEY: keys/a.pem, S3_KEY: models/a, AUTH: oidc}",
        f"{{PUBLIC_KEY: {RANDOM}, CACHE_KEY: {RANDOM}, REVISION: {RANDOM}}}",
        "{secretAsEnv: [{secretName: hub, keyToEnv: [{secretKey: token, envVar: HF_TOKEN}]}]}",
        "{passwordSecret: {secretName: users, password: admin-password}}",
        "{kind: SealedSecret, spec: {encryptedData: {password: AgBy3i4OJSWK}}}",
        "{inputs: {token: login.token}, labels: {token: a}, args: [--tokenizer, x, --token, --fast]}",
        "{source: \"def f(tok):\\n    'Such as db://user:password@host.'\\n    token = tok\\n\"}",
    ],
)
def test_values_that_are_none(value):
    assert credentials_in(yaml.safe_load(value)) == set()


@pytest.mark.parametrize(
    "value",
    [
        "{args: [--api-key, hunter2]}",
        "{inputs: {token: {value: hunter2}}}",
        "{parameters: {token: {defaultValue: hunter2}}}",
        "{apiVersion: v1, kind: Secret, stringdata: {anything: hunter2}}",
    ],
)
def test_a_neighbour_says_so(value):
    assert credentials_in(yaml.safe_load(value)) == {"hunter2"}


@pytest.mark.parametrize(
    "content",
    [
        "- name: HF_TOKEN\n  value: «hunter 2»\n",
        "- value: '«hunter2»'\n  name: HF_TOKEN\n",
        "token:\n  parameterType: STRING\n  defaultValue: «hunter2»\n",
        "inputs: {token: {value: «hunter2»}}\n",
        "args:\n- --token\n- «hunter2»\n",
        "env:\n  PASSWORD:\n    «hunter2»\n",
        "env:\n  PASSWORD: |\n    «hunter2»\n",
        'env:\n\tPASSWORD: "«hunter2»\n',
        "env: {PASSWORD: «*hunter2», B: c\n",
    ],
)
def test_a_line_is_masked_by_the_lines_around_it(content):
    number, line = next(each for each in enumerate(content.split("\n"), 1) if "«" in each[1])
    expected = line[: line.index("«")] + "(hidden)" + line[line.index("»") + 1 :]
    assert shown_line(plain(line), number, 1, plain(content)).text == expected


def test_a_known_value_goes_however_it_is_quoted_or_cut():
    value = 'a "long"\tvalue\\' + RANDOM
    assert masked(f"found {value!r}, or {value[:20]!r}...", [value]) == "found '(hidden)', or '(hidden)'..."
    assert masked("the password is 'password', at 12", ["password", "12"]) == "the password is '(hidden)', at 12"


@given(st.lists(st.sampled_from([*"\"'\\\n :=@,{[]}-#?&$", "://", "token", "name: ", "value: ", "a1", "--", RANDOM])))
def test_spans_of_any_text_are_in_order(parts):
    text = "".join(parts)
    bounds = [0, *(bound for span in spans(text) for bound in span[:2]), len(text)]
    assert bounds == sorted(bounds)
