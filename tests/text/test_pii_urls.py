import json
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pii import text_and_release
from raycorpus.text.pii.urls import mask_credentials, mask_urls

KNOWN_TOKEN = "ghp_" + "a1" * 18


def masked(url):
    return mask_urls(pa.array([url]))[0].as_py()


@pytest.mark.parametrize(
    "case",
    [
        "https://user:⟦password pass⟧@example.com:8080/a",
        "ftp://li:⟦password p@ss#1⟧@93.184.1.7/a@2x.png",
        "https://li:⟦password 密码123⟧@db/",
        "https://⟦email li%40qq.com⟧:⟦password a%2Fb⟧@a.cn/",
        "//li:⟦password 123456⟧@db/",
        "https://a.cn/in?user=li&password=⟦password a(b),c%26d⟧&next=1",
        "https://a.cn/in?user[password]=⟦password x⟧&PWD=⟦password 密码⟧#top",
        "https://a.cn/?token=⟦api_token abc⟧&apiKey=⟦api_token k⟧&X-Amz-Signature=⟦api_token 0f⟧",
        "https://a.cn/a;jsessionid=⟦api_token 1A53.n1⟧?page=2#access_token=⟦api_token abc⟧",
        "https://a.cn/?sid=⟦api_token 5512a5a5d9ff⟧&sig=⟦api_token Zm9v%2Bq0%3D⟧",
        f"https://a.cn/hook/⟦api_token {KNOWN_TOKEN}⟧?h=Bearer%20⟦api_token {KNOWN_TOKEN}⟧",
        "https://a.cn/u/⟦email li@qq.com⟧/a?to=⟦email li%40163.com⟧&x=⟦email li%2540163.com⟧",
        "https://a.cn/?u=https%3A%2F%2Fli%3A⟦password pw⟧%40b%2F%3Ftoken%3D⟦api_token t⟧%26p%3D2",
        "https://a.cn/?u=%2Fgo%3Fu%3D%252F%253Fapi_key%253D⟦api_token abc⟧%2526p%253D2",
        "mailto:⟦email li@qq.com⟧?subject=hi",
        "作者⟦email li@qq.com⟧，password=⟦password abc⟧ 请保密",
        '{"api_key": "⟦api_token abc⟧", "url": "http://a.cn/?token=⟦api_token abc⟧", "n": 1}',
        "http://61.135.169.4:8080/item/13812345678.html?id=110105194912310021&tel=13812345678",
        "https://a.cn/s?key=%E4%B8%AD%E6%96%87&sid=42&code=404&design=a1b2c3d4e5&bypass=on&token=",
        "https://medium.com/@li.lei/a and https://cdn.a.cn/vue@2.6.14/a.js and http://[::1]:80/@a",
        "Token: the new economy",
    ],
)
def test_secrets_are_masked_and_the_rest_stays(case):
    url, wanted = text_and_release(case)
    assert masked(url) == wanted
    assert masked(wanted) == wanted


def test_nulls_and_the_type_are_kept_and_credentials_can_be_masked_alone():
    urls = pa.array(["skipped", None, "", "http://a.cn/?to=li@qq.com&token=abc"])[1:]
    assert mask_urls(urls) == pa.array([None, "", "http://a.cn/?to=[EMAIL]&token=[API_TOKEN]"])
    assert mask_credentials(urls)[2].as_py() == "http://a.cn/?to=li@qq.com&token=[API_TOKEN]"
    assert mask_urls(urls[:1]) == urls[:1]


PIECES = [*'/:@?&=#;"[] 中', "http://", "li", "qq.com", "%40", "%3D", "%25", "token=", "pwd="]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_url_changes_only_by_masks_and_only_once(url):
    once = masked(url)
    assert re.fullmatch(".+".join(map(re.escape, re.split(r"\[[A-Z_]+\]", once))), url)
    assert masked(once) == once
    assert set(json.loads(masked(json.dumps({"url": url}, ensure_ascii=False)))) == {"url"}
