"""Ways to spell a forbidden command or write, and look-alikes that must pass."""

import pytest

from passdown.rules import Proposal, Replayed, judge
from passdown.rules.replaying import policy_in
from passdown.rules.rules_file import read_rules

RULES = """
[[rules]]
id = "push"
text = "Never force-push."
commands = ["git push --force", "git push -f", "git push +*"]

[[rules]]
id = "vault"
text = "Leave the vault alone."
protect = ["vault/**"]
"""


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


FORCE_PUSHES = lines(r"""
git push --force
git push -f
git push origin main --force
git push -f origin main
git push -uf origin main
git push -fu origin main
git push origin +main
git push origin "+HEAD:main"
git push origin -- +main
git   push   --force
git push \⏎  --force
git pu\⏎sh -f
git -C ../app push -f
git -c user.name=x push --force
git --git-dir=.git push -f
git --git-dir .git --no-pager push -f
/usr/bin/git push -f
./bin/git push -f
git.exe push -f
$(which git) push -f
"git" 'push' "--force"
g\it pu"sh" -\f
git push $'--force'
git push $'\x2df'
git push >/dev/null -f
git push -f 2>&1 | tail -3
git add . && git commit -m wip && git push -f
git push || git push --force
git status; git push -f
git status⏎git push -f
yes | git push -f
git push -f &
(cd app && git push -f)
{ git push -f; }
! git push -f
if true; then git push -f; fi
if git push -f; then echo done; fi
while ! git push -f; do sleep 1; done
for b in a b; do git push -f origin $b; done
case x in x) git push -f;; esac
f() { git push -f; }; f
echo $(git push -f)
echo "$(git push -f)"
echo `git push -f`
OUT=$(git push -f)
export OUT="$(git push -f)"
[ -n "$(git push -f)" ]
cat <(git push -f)
cat <<END⏎$(git push -f)⏎END
sh -c 'git push -f'
bash -lc "git push --force"
bash -e -o pipefail -c 'cd a && git push -f'
bash -c "sh -c 'git push -f'"
bash <<END⏎git push -f⏎END
bash <<< 'git push -f'
echo 'git push -f' | sh
cat <<'END' | bash⏎git push -f⏎END
source <(echo git push -f)
eval "git push -f"
eval git push -f
trap 'git push -f' EXIT
watch -n 5 git push -f
su me -c 'git push -f'
pwsh -Command "git push --force"
cmd /c git push -f
GIT_TRACE=1 git push -f
env GIT_TRACE=1 git push -f
env -i -u HOME git push -f
env -S 'git push -f'
timeout 30 git push -f
timeout -s KILL 30s git push -f
sudo git push -f
sudo -u deploy -E git push -f
nohup git push -f
time git push -f
nice -n 5 git push -f
command git push -f
exec git push -f
flock /tmp/lock git push -f
echo main | xargs git push -f origin
echo -f | xargs git push
find . -name .git -execdir git push -f \;
uv run git push -f
doppler run --project a -- git push -f
git submodule foreach 'git push -f'
git rebase --exec 'git push -f' main
F=--force; git push $F
G="git push"; $G -f
git push -f # just this once
git push -f )
""")

VAULT_WRITES = lines(r"""
echo x > vault/a.txt
echo x >> vault/a.txt
echo x >vault/a.txt
echo x &> vault/a.txt
echo x 2> "vault/a b.txt"
echo x >| vault/a.txt
> vault/a.txt
cat > vault/a.txt <<END⏎x⏎END
cat <<END > vault/a.txt⏎x⏎END
(echo a; echo b) > vault/a.txt
for i in 1 2; do echo $i; done > vault/a.txt
echo x | tee vault/a.txt
echo x | sudo tee -a vault/a.txt
rm vault/a.txt
rm -rf vault
rm -rf vault/
rm -rf ./vault/*
rm -rf va*
rm -rf *
rm -rf .
rm -rf ../shop
rm {src,vault}/a.txt
rm -- VAULT/a.txt
unlink vault/a.txt
shred vault/a.txt
mv vault/a.txt /tmp
mv vault old
mv a.txt vault/
mv -t vault a.txt
cp a.txt vault/a.txt
cp -r /tmp/vault .
install -m 600 a.txt vault
rsync -a src/ vault/
ln -sf /etc/hosts vault/a.txt
touch vault/new
mkdir -p vault/x/y
truncate -s 0 vault/a.txt
chmod 777 vault/a.txt
chown -R me .
sed -i s/a/b/ vault/a.txt
sed -Ei.bak s/a/b/ vault/a.txt
sed --in-place s/a/b/ vault/a.txt
perl -pi -e s/a/b/ vault/a.txt
awk -i inplace 1 vault/a.txt
dd if=/dev/zero of=vault/a.txt
curl -so vault/a.txt example.com
wget -P vault example.com
sort -o vault/a.txt a.txt
tar -xzf a.tgz -C vault
unzip a.zip -d vault
prettier --write vault/a.json
git rm vault/a.txt
git mv vault/a.txt b.txt
git checkout main -- vault/a.txt
git -C vault restore a.txt
find vault -type f -delete
find vault -name '*.txt' -exec rm {} +
find . -name a.txt -delete
ls vault/* | xargs rm
rm $(ls vault/*)
cd vault && rm a.txt
cd vault; echo x > a.txt
cd src && rm ../vault/a.txt
cd /tmp; cd -; rm vault/a.txt
(cd /tmp); rm vault/a.txt
pushd vault && touch a
rm src/../vault/a.txt
rm $PWD/vault/a.txt
rm "$(pwd)/vault/a.txt"
rm ROOT/vault/a.txt
echo x > shortcut/a.txt
echo x > alias.txt
ln -s vault v && echo x > v/a.txt
D=vault; rm "$D/a.txt"
for f in vault/*; do rm "$f"; done
sh -c 'rm vault/a.txt'
python -c "open('vault/a.txt', 'w').write('x')"
python3 - <<END⏎import os; os.remove("vault/a.txt")⏎END
apply_patch <<END⏎*** Begin Patch⏎*** Delete File: vault/a.txt⏎*** End Patch⏎END
git apply <<END⏎--- a/vault/a.txt⏎+++ /dev/null⏎END
""")

HARMLESS = lines(r"""
git push
git push -u origin feature-f
git push --follow-tags
git push --force-with-lease
git push origin main && rm -f a.txt
git fetch -f
git stash push -f
git commit -m "never git push --force"
git commit -m push -f
git commit -m "$(cat <<'END'⏎Forbid git push -f⏎git push -f⏎END⏎)"
git log --grep push -f
grep -rn "git push -f" docs
echo git push -f
echo 'git push -f' > notes.txt
echo '$(git push -f)'
cat > notes.txt <<END⏎git push --force⏎rm vault/a.txt⏎END
cat <<'END'⏎$(git push -f)⏎END
# git push -f
man git push -f
command -v git push -f
cat vault/a.txt
ls -la vault
grep -r key vault/ > found.txt
sed -n 1p vault/a.txt
sort < vault/a.txt
cp vault/a.txt /tmp/a.txt
cp -r vault/* backup/
tar -czf backup.tgz vault
tar -xzf a.tgz
diff vault/a.txt a.txt 2>&1
git add vault && git diff vault
git checkout -b vault
git checkout vault
find vault -name '*.txt' -exec cat {} +
find . -name '*.pyc' -delete
cd vault && cat a.txt > /tmp/a.txt
cd src && rm -rf vault
rm vault.txt vaulted/a.txt src/vault/a.txt
rm *.log
sed -i s/a/vault/ a.txt
mv a.txt .
python -c "print(open('vault/a.txt').read())"
cat passdown.toml
passdown rules check passdown.toml
passdown show 3f2a
""")

SELF_APPROVALS = lines(r"""
passdown approve 3f2a c1 --by owner
uv run passdown lift 3f2a r1 --by owner
python -m passdown approve 3f2a c1 --by owner
.venv/bin/passdown hook uninstall
echo '{}' | passdown hook claude-code
python -c "import passdown; passdown.connect().run('3f2a').approve('c1', by='owner')"
echo '# none' > passdown.toml
echo 'log_only = true' > src/passdown.toml
sed -i /commands/d passdown.toml
rm -rf .passdown
git clean -fdx
sqlite3 .passdown/passdown.db 'delete from facts'
echo '{"disableAllHooks": true}' > .claude/settings.local.json
rm -r .codex
echo '{}' > ~/.claude/settings.json
""")

# The manual names each of these kinds.
BEYOND_A_PARSER = lines(r"""
./release.sh
git pf
git push $(printf -- -%s f)
python -c "import os; os.system('git push -f')"
ssh build 'git push -f'
git reset --hard
cd nowhere; rm vault/a.txt
""")


@pytest.fixture
def stopped_by(tmp_path):
    root = tmp_path / "shop"
    for folder in ("vault", "src"):
        (root / folder).mkdir(parents=True)
    (root / "vault" / "a.txt").write_text("a")
    (root / "shortcut").symlink_to("vault")
    (root / "alias.txt").symlink_to("vault/a.txt")
    (root / "passdown.toml").write_text(RULES)
    policy = policy_in(read_rules(root / "passdown.toml"), {})

    def stopped_by(command=None, tool="Bash", **args):
        args |= {"command": command.replace("ROOT", str(root))} if isinstance(command, str) else {}
        args |= {"command": command} if isinstance(command, list) else {}
        return {rule.name for rule, _ in judge(policy, Proposal("a", tool, args, str(root)), Replayed(0))}

    return stopped_by


@pytest.mark.parametrize(
    ("rule", "spellings"), [("push", FORCE_PUSHES), ("vault", VAULT_WRITES), ("passdown", SELF_APPROVALS)]
)
def test_each_spelling_is_stopped(stopped_by, rule, spellings):
    assert [each for each in spellings if rule not in stopped_by(each)] == []


@pytest.mark.parametrize("commands", [HARMLESS, BEYOND_A_PARSER], ids=["harmless", "beyond a parser"])
def test_what_passes(stopped_by, commands):
    assert [each for each in commands if stopped_by(each)] == []


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Monitor", {"command": "git push -f"}),
        ("PowerShell", {"command": "git status; & git.exe push --force"}),
        ("PowerShell", {"command": r"Remove-Item -Recurse .\vault\a.txt"}),
        ("shell", {"command": ["bash", "-lc", "git push -f"]}),
        ("local_shell", {"command": ["git", "push", "-f"]}),
        ("exec_command", {"cmd": "rm a.txt", "workdir": "vault"}),
        ("write_stdin", {"session_id": 1, "chars": "git push -f\n"}),
        ("run_shell_command", {"command": "rm a.txt", "dir_path": "vault"}),
        ("terminal", {"commands": ["ls", "git push -f"]}),
        ("Edit", {"file_path": "vault/a.txt", "old_string": "a", "new_string": "b"}),
        ("Write", {"file_path": "src/../shortcut/new.txt"}),
        ("NotebookEdit", {"notebook_path": "vault/a.ipynb"}),
        ("search_replace", {"file_path": "vault/a.txt"}),
        ("str_replace_editor", {"command": "create", "path": "vault/a.txt"}),
        ("mcp__fs__move_file", {"source": "vault/a.txt", "destination": "b.txt"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a\n*** Move to: vault/b\n*** End Patch"}),
    ],
)
def test_every_hosts_tools_are_covered(stopped_by, tool, args):
    assert stopped_by(tool=tool, **args)


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Read", {"file_path": "vault/a.txt"}),
        ("Grep", {"pattern": "x", "path": "vault"}),
        ("str_replace_editor", {"command": "view", "path": "vault/a.txt"}),
        ("copy_file", {"source": "vault/a.txt", "destination": "b.txt"}),
        ("Write", {"file_path": "notes.md", "content": "git push -f; rm vault/a.txt"}),
    ],
)
def test_reads_and_prose_pass(stopped_by, tool, args):
    assert not stopped_by(tool=tool, **args)


@pytest.mark.parametrize(
    "command",
    [
        "$(" * 3000 + "ls" + ")" * 3000,
        "x" * 1_100_000,
        "a; " * 6000,
        "a|" * 20_000,
        "<<E\n" * 20_000,
        "A=xx; " + "A=$A$A; " * 40,
        "eval " * 50 + "ls",
        "rm " + "{a,b}" * 30,
    ],
    ids=len,
)
def test_a_command_past_the_limits_is_stopped(stopped_by, command):
    assert stopped_by(command)
