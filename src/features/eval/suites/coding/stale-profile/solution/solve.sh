. "$(dirname "$0")/../../_shared/edit.sh"
swap src/cache.js 'load(key).then((value) => {
          loading.delete(key);
          values.set(key, { value, until: now() + ttl });
          return value;
        });' 'load(key)
          .then((value) => {
            if (loading.get(key) === pending) values.set(key, { value, until: now() + ttl });
            return value;
          })
          .finally(() => {
            if (loading.get(key) === pending) loading.delete(key);
          });'
swap src/cache.js 'values.delete(key);' $'values.delete(key);\n      loading.delete(key);'
swap src/profiles.js 'cache.get(id)' 'cache.get(Number(id))'
swap src/profiles.js $'      cache.forget(id);\n' ''
swap src/profiles.js '{ name });' $'{ name });\n      cache.forget(Number(id));'
